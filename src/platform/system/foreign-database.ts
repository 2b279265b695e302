import { existsSync, statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { FlywheelError } from "../../core/model/errors.js";
import { Database, type Parameter } from "../store/database.js";
import { readStart } from "./files.js";

/** A client's write takes milliseconds. A lock that is held for longer is reported, not waited for. */
const BUSY_TIMEOUT_MS = 1_000;
const MAX_VALUE_BYTES = 64 * 1024 * 1024;
/** The byte of a SQLite header that is 2 in a database that uses a write-ahead log. */
const JOURNAL_KIND_OFFSET = 18;

export interface RowQuery<Column extends string> {
  readonly table: string;
  readonly columns: readonly Column[];
  /** The values that columns must have. */
  readonly where?: Readonly<Record<string, string>>;
  readonly orderBy: readonly string[];
}

/** Names the columns that hold a row's group, the time of its last change, and its content. */
export interface GroupQuery {
  readonly table: string;
  readonly group: string;
  readonly changedAt: string;
  readonly content: string;
}

/**
 * A client's own SQLite file, which is only ever read. No statement stays open between two rows, so the client's
 * writes and checkpoints never wait for what is done with a row.
 */
export class ForeignDatabase {
  private bytesRead = 0;
  private readonly db = new Database(":memory:");
  /** Set if the file is read without locks, which is sound only while it stays as it was. */
  private readonly unlockedStamp: string | null;

  constructor(private readonly path: string) {
    const access = accessTo(path);
    this.unlockedStamp = access === "immutable=1" ? readFileStamp(path) : null;
    this.db.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    // libsql keeps a closed connection's file and locks until it is collected. An attached file is let go at once.
    this.db.run("ATTACH ? AS client", `${pathToFileURL(path).href}?mode=ro&${access}`);
  }

  tables(): string[] {
    const query = { table: "sqlite_schema", columns: ["name"], where: { type: "table" }, orderBy: ["name"] } as const;
    return [...this.rows(query)].flatMap(({ name }) => name ?? []);
  }

  /** Holds one row in memory at a time. Every value is given as text, and one that is too large to hold as null. */
  *rows<Column extends string>(query: RowQuery<Column>): Iterable<Record<Column, string | null>> {
    const { table, columns, where = {}, orderBy } = query;
    const conditions = Object.keys(where).map((column) => `${named(column)} = ?`);
    const source = `FROM client.${named(table)} WHERE ${conditions.join(" AND ") || "true"}`;
    const values = Object.values(where);
    const listing = `SELECT rowid AS id ${source} ORDER BY ${orderBy.map(named).join(", ")}`;
    const fetching = `SELECT ${columns.map((each) => `${bytesOf(each)} AS ${named(each)}`).join(", ")} ${source} AND rowid = ?`;
    for (const { id } of this.select<{ id: number }>(listing, values)) {
      for (const row of this.select<Record<Column, Bytes>>(fetching, [...values, id])) {
        for (const column of columns) this.bytesRead += row[column]?.byteLength ?? 0;
        yield Object.fromEntries(columns.map((each) => [each, textOf(row[each])])) as Record<Column, string | null>;
      }
    }
  }

  /** For each group of rows, a text that changes when one is added, removed or updated. It loads no content. */
  groupVersions({ table, group, changedAt, content }: GroupQuery): Map<string | null, string> {
    const rows = this.select<{ name: Bytes; version: string }>(
      `SELECT ${bytesOf(group)} AS name,
         format('%d %d %d', count(*), sum(${named(changedAt)}), sum(octet_length(${named(content)}))) AS version
       FROM client.${named(table)} GROUP BY ${named(group)}`,
    );
    return new Map(rows.map(({ name, version }) => [textOf(name), version]));
  }

  /** The size of the values that `rows` has given since this was last asked. */
  takeBytesRead(): number {
    const { bytesRead } = this;
    this.bytesRead = 0;
    return bytesRead;
  }

  close(): void {
    this.db.exec("DETACH client");
    this.db.close();
  }

  private select<Row>(sql: string, parameters: readonly Parameter[] = []): Row[] {
    const rows = this.db.all<Row>(sql, ...parameters);
    if (this.unlockedStamp !== null && this.unlockedStamp !== readFileStamp(this.path))
      throw new FlywheelError("conflict", "it changed while it was being read", "Harvest again.");
    return rows;
  }
}

/**
 * The URI parameter with which to open the file. Left to itself, even a read-only connection creates a write-ahead
 * log and its index beside the file and leaves them there, and fails in a folder where it cannot.
 */
export function accessTo(path: string): "readonly_shm=1" | "immutable=1" | "" {
  const log = statSync(`${path}-wal`, { throwIfNoEntry: false });
  if (log && existsSync(`${path}-shm`)) return "readonly_shm=1";
  const usesLog = readStart(path, JOURNAL_KIND_OFFSET + 1, "latin1").charCodeAt(JOURNAL_KIND_OFFSET) === 2;
  // With no log, no client has it open. A log that has lost its index can be read only by building another.
  return usesLog && !log?.size ? "immutable=1" : "";
}

function readFileStamp(path: string): string {
  const { ino, size, mtimeNs } = statSync(path, { bigint: true });
  return `${ino} ${size} ${mtimeNs}`;
}

/** In brackets, because SQLite takes a double-quoted name that matches no column for a string. */
function named(identifier: string): string {
  return `[${identifier}]`;
}

type Bytes = ArrayBuffer | null;

/** libsql aborts the process on text that is not UTF-8, so text is fetched as bytes. */
function bytesOf(column: string): string {
  return `iif(octet_length(${named(column)}) <= ${MAX_VALUE_BYTES}, CAST(${named(column)} AS BLOB), NULL)`;
}

function textOf(bytes: Bytes): string | null {
  return bytes && Buffer.from(bytes).toString();
}
