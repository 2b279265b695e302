import type { Database } from "../database.js";

export interface Column {
  readonly name: string;
  readonly type: string;
  readonly isKey: boolean;
  readonly isRequired: boolean;
  /** It is the rowid, and so has no value in the record. */
  readonly isRowid: boolean;
  /** A row from before it was added may lack it. */
  readonly isOptional: boolean;
}

export interface Table {
  readonly name: string;
  readonly hasRowid: boolean;
  readonly hasParent: boolean;
  /** In the order in which a record holds them. */
  readonly columns: readonly Column[];
}

/** The tables that a database has, whatever its version. SQLite's own are left out. */
export function readTables(db: Database): Table[] {
  const tables = db.all<{ name: string; wr: number; parents: number }>(
    `SELECT name, wr, (SELECT count(*) FROM pragma_foreign_key_list(t.name)) AS parents
     FROM pragma_table_list t WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*'`,
  );
  return tables.map(({ name, wr, parents }) => {
    // A table without rowids stores its key first.
    const found = db.all<{ name: string; type: string; notnull: number; dflt_value: string | null; pk: number }>(
      "SELECT * FROM pragma_table_info(?1) ORDER BY iif(?2 AND pk, pk - 100, cid)",
      name,
      wr,
    );
    const isKeyedByRowid = !wr && found.filter(({ pk }) => pk).length === 1;
    const columns = found.map(({ name, type, notnull, dflt_value, pk }) => ({
      name,
      type,
      isKey: pk > 0,
      isRequired: notnull + pk > 0,
      isRowid: isKeyedByRowid && pk === 1 && type === "INTEGER",
      isOptional: notnull + pk === 0 || dflt_value !== null,
    }));
    return { name, hasRowid: !wr, hasParent: parents > 0, columns };
  });
}
