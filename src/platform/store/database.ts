import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import type Libsql from "libsql";
import { FlywheelError, messageOf, systemCodeOf } from "../../core/model/errors.js";

export type Parameter = string | number | boolean | null;

/** How long to wait for another process's write before giving up. */
const BUSY_TIMEOUT_MS = 30_000;
/** 16 MB, in the cache and in the log. Rows arrive in no order of their ids, so each commit touches pages all over. */
const WORKING_PAGES = 4_000;

/** A typed wrapper around libsql, which aborts the process on a boolean and cuts text at a NUL. */
export class Database {
  private readonly connection: Libsql.Database;
  private readonly statements = new Map<string, Libsql.Statement<unknown[]>>();
  private inTransaction = false;
  private isFrozen = false;
  private readonly followUps = new Set<() => void>();

  /** `explain` may turn an error of SQLite's into one that the user can act on. */
  constructor(
    path: string,
    private readonly explain: (error: unknown) => unknown = (error) => error,
  ) {
    // Loaded here, because most of harvest's threads never open a database.
    const Connection: typeof Libsql = createRequire(import.meta.url)("libsql");
    this.connection = new Connection(path);
    this.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY;
      PRAGMA secure_delete = ON; PRAGMA cache_size = ${WORKING_PAGES}; PRAGMA wal_autocheckpoint = ${WORKING_PAGES};`);
  }

  exec(sql: string): void {
    this.attempt(() => this.connection.exec(sql));
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...parameters: Parameter[]): number {
    return this.attempt(() => this.prepare(sql).run(parameters.map(bindable)).changes);
  }

  all<Row>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.attempt(() => this.prepare(sql).all(parameters.map(bindable)) as Row[]);
  }

  get<Row>(sql: string, ...parameters: Parameter[]): Row | undefined {
    return this.all<Row>(sql, ...parameters)[0];
  }

  has(sql: string, ...parameters: Parameter[]): boolean {
    return this.get(sql, ...parameters) !== undefined;
  }

  /** For a query whose only column, `content`, holds JSON. */
  contents<Value>(sql: string, ...parameters: Parameter[]): Value[] {
    return this.all<{ content: string }>(sql, ...parameters).map(({ content }) => JSON.parse(content));
  }

  /** For a query that gives one row of one column, which holds JSON. */
  json<Value>(sql: string, ...parameters: Parameter[]): Value {
    return JSON.parse(this.attempt(() => this.prepare(sql).raw().get(parameters.map(bindable)) as [string])[0]);
  }

  *iterate<Row>(sql: string, ...parameters: Parameter[]): Iterable<Row> {
    try {
      yield* this.connection.prepare(sql).iterate(parameters.map(bindable)) as Iterable<Row>;
    } catch (error) {
      throw this.explain(error);
    }
  }

  /** Holds the store's one write lock throughout, so it also serves to keep two processes apart. It nests. */
  transaction<Result>(work: () => Result, ending: "COMMIT" | "ROLLBACK" = "COMMIT"): Result {
    if (this.inTransaction) return work();
    this.followUps.clear();
    const result = this.underLock(work, ending);
    if (ending === "COMMIT") for (const followUp of [...this.followUps]) followUp();
    return result;
  }

  /** Runs it once when the open transaction has been committed, or now if none is open. */
  afterCommit(followUp: () => void): void {
    if (this.inTransaction) this.followUps.add(followUp);
    else followUp();
  }

  private underLock<Result>(work: () => Result, ending: "COMMIT" | "ROLLBACK"): Result {
    this.exec(this.isFrozen ? "BEGIN" : "BEGIN IMMEDIATE");
    this.inTransaction = true;
    try {
      const result = work();
      this.exec(ending);
      return result;
    } catch (error) {
      // After some errors, such as a full disk, SQLite has already rolled back.
      if (this.connection.inTransaction) this.exec("ROLLBACK");
      throw error;
    } finally {
      this.inTransaction = false;
    }
  }

  /** In bytes, with what is still in the log. */
  get size(): number {
    return this.json("SELECT json_quote(page_count * page_size) FROM pragma_page_count, pragma_page_size");
  }

  /** While it is frozen, every write fails. */
  freeze(isFrozen: boolean): void {
    this.exec(`PRAGMA query_only = ${isFrozen}`);
    this.isFrozen = isFrozen;
  }

  /** Attaches a file as `other` for the callback. Detaching releases its locks at once, which closing a connection does not. */
  withAttached<Result>(path: string, uriParameters: string, work: () => Result): Result {
    this.run("ATTACH ? AS other", `${pathToFileURL(path).href}?${uriParameters}`);
    try {
      return work();
    } finally {
      this.exec("DETACH other");
    }
  }

  /** Clears deleted text out of free pages and the write-ahead log. False if a reader kept the log from being emptied. */
  wipe(): boolean {
    // By way of a temporary file, since the store may not fit in memory.
    this.exec("PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY");
    return !this.get<{ busy: number }>("PRAGMA wal_checkpoint(TRUNCATE)")?.busy;
  }

  close(): void {
    this.connection.close();
  }

  private attempt<Result>(call: () => Result): Result {
    try {
      return call();
    } catch (error) {
      throw this.explain(error);
    }
  }

  private prepare(sql: string): Libsql.Statement<unknown[]> {
    const statement = this.statements.get(sql) ?? this.connection.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }
}

/** Opens an empty database in memory for the callback. */
export function inMemory<Result>(work: (db: Database) => Result, explain?: (error: unknown) => unknown): Result {
  const db = new Database(":memory:", explain);
  try {
    return work(db);
  } finally {
    db.close();
  }
}

function bindable(parameter: Parameter): string | number | null {
  if (typeof parameter === "string") return parameter.includes("\0") ? parameter.replaceAll("\0", "\uFFFD") : parameter;
  return typeof parameter === "boolean" ? Number(parameter) : parameter;
}

/** The store is damaged, emptied or gone, and a repair is the way back. */
export class DamagedStoreError extends FlywheelError {
  constructor(path: string, state: string, cause?: unknown) {
    const remedy = "Run `flywheel doctor --repair`. It restores the latest copy, and saves what the file still holds.";
    super("store_unusable", `The store at ${path} ${state}.`, remedy, { cause });
  }
}

export function readOnlyError(home: string, cause?: unknown): FlywheelError {
  const remedy = "Make the folder and its files writable, or set FLYWHEEL_HOME to another one.";
  return new FlywheelError("store_unusable", `${home} is read-only, and this has to write to it.`, remedy, { cause });
}

export function isSqliteError(error: unknown): boolean {
  return systemCodeOf(error)?.startsWith("SQLITE_") ?? false;
}

/** Turns SQLite's report of a damaged file into an error that names the remedy. Any other error stays as it is. */
export function explainDamage(error: unknown, path: string): unknown {
  const isDamage = /^SQLITE_(?:NOTADB|CORRUPT)/.test(systemCodeOf(error) ?? "");
  return isDamage ? new DamagedStoreError(path, `is damaged: ${messageOf(error)}`, error) : error;
}
