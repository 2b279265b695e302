import { isUtf8 } from "node:buffer";
import { statSync } from "node:fs";
import { groupBy, wordSet } from "../../../core/model/collections.js";
import { DamagedStoreError, type Database, explainDamage, inMemory } from "../database.js";
import { readVersion } from "../schema/version.js";
import { PAGE_BYTES, withPages } from "./pages.js";

/** In any table, a text column with one of these names holds JSON. */
export const JSON_COLUMNS: ReadonlySet<string> = wordSet(
  "content evidence recovery job result ending notices other_subject",
);
/** A table is read in a bounded number of batches, since each one steps over all the rows before it. */
const MAX_BATCHES = 32;
const MIN_BATCH_ROWS = 2_000;

interface Batch {
  readonly hasBadJson: number | null;
  readonly text: ArrayBuffer | null;
}

/** Reads a whole store or copy that no process has open, and says what is wrong with it, under the path `named`. */
export function findDamageIn(path: string, named = path): DamagedStoreError | null {
  try {
    requireWholePages(path, named);
    if (!withPages(path, (pages) => pages.hasHeader())) return new DamagedStoreError(named, "has a damaged header");
    inMemory(
      (db) =>
        db.withAttached(path, "", () => {
          readVersion(db, named, "other");
          requireSound(db, named, "integrity_check", "other");
        }),
      (error) => explainDamage(error, named),
    );
    return null;
  } catch (error) {
    if (error instanceof DamagedStoreError) return error;
    throw error;
  }
}

/** SQLite takes an empty file for a new database, and fills up a last page that was cut short with zeros. */
export function requireWholePages(path: string, named: string): void {
  const { size } = statSync(path);
  if (size === 0) throw new DamagedStoreError(named, "has been emptied");
  if (size % PAGE_BYTES !== 0) throw new DamagedStoreError(named, "is damaged: it ends in the middle of a page");
}

/** Reads the whole store, and throws if it is damaged. Only `integrity_check` compares the indexes with their tables. */
export function requireSound(
  db: Database,
  named: string,
  check: "quick_check" | "integrity_check" = "quick_check",
  schema: "main" | "other" = "main",
): void {
  const [report] = Object.values(db.get<Record<string, string>>(`PRAGMA ${schema}.${check}(1)`) ?? {});
  if (report !== "ok") throw new DamagedStoreError(named, `is damaged: ${report?.split("\n").at(-1)}`);
  const columns = db.all<{ table: string; column: string }>(
    `SELECT t.name AS [table], c.name AS [column] FROM ${schema}.sqlite_schema t, pragma_table_info(t.name, ?) c
     WHERE t.type = 'table' AND c.type = 'TEXT'`,
    schema,
  );
  const tables = [...groupBy(columns, (each) => each.table)];
  const counts = db.json<number[]>(
    `SELECT json_array(${tables.map(([table]) => `(SELECT count(*) FROM ${schema}.[${table}])`)})`,
  );
  for (const [index, [table, own]] of tables.entries()) {
    const names = own.map(({ column }) => column);
    if (isGarbled(db, `${schema}.[${table}]`, names, counts[index] ?? 0))
      throw new DamagedStoreError(named, `is damaged: some text in its ${table} is garbled`);
  }
}

/** SQLite's own checks do not look into text. It is fetched as bytes, since libsql aborts on text that is not UTF-8. */
function isGarbled(db: Database, table: string, columns: readonly string[], rows: number): boolean {
  const texts = columns.map((name) => `[${name}]`);
  const notJson = columns.flatMap((name) => (JSON_COLUMNS.has(name) ? `NOT json_valid([${name}])` : []));
  const size = Math.max(Math.ceil(rows / MAX_BATCHES), MIN_BATCH_ROWS);
  const sql = `SELECT max(${notJson.join(" OR ") || "false"}) AS hasBadJson,
    CAST(group_concat(concat(${texts})) AS BLOB) AS text FROM (SELECT * FROM ${table} LIMIT ${size} OFFSET ?)`;
  for (let offset = 0; offset < rows; offset += size) {
    const batch = db.get<Batch>(sql, offset) as Batch;
    const bytes = Buffer.from(batch.text ?? new ArrayBuffer(0));
    if (batch.hasBadJson || bytes.includes(0) || !isUtf8(bytes)) return true;
  }
  return false;
}
