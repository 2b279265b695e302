import { isUtf8 } from "node:buffer";
import { groupBy } from "../model/collections.js";
import type { Database } from "./database.js";
import { DamagedStoreError } from "./errors.js";

/** Throws if SQLite finds anything wrong. Only `integrity_check` compares the indexes with their tables. */
export function requireSound(db: Database, named: string, check: "quick_check" | "integrity_check"): void {
  const [report] = Object.values(db.get<Record<string, string>>(`PRAGMA ${check}(1)`) ?? {});
  if (report !== "ok") throw new DamagedStoreError(named, `is damaged: ${report?.split("\n").at(-1)}`);
}

/** libsql aborts the process on text that is not UTF-8. This holds a whole column in memory, so it is for a small store. */
export function requireUtf8(db: Database, named: string): void {
  const columns = db.all<{ table: string; column: string }>(
    `SELECT t.name AS [table], c.name AS [column] FROM sqlite_schema t, pragma_table_info(t.name) c
     WHERE t.type = 'table' AND c.type = 'TEXT'`,
  );
  for (const [table, own] of groupBy(columns, (each) => each.table)) {
    const texts = own.map(({ column }) => `CAST(group_concat([${column}]) AS BLOB) AS [${column}]`);
    const row = db.get<Record<string, ArrayBuffer | null>>(`SELECT ${texts} FROM [${table}]`) ?? {};
    if (Object.values(row).some((bytes) => bytes && !isUtf8(bytes)))
      throw new DamagedStoreError(named, `is damaged: some text in its ${table} is garbled`);
  }
}
