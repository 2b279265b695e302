import { sum } from "../../../core/model/collections.js";
import { type Database, inMemory } from "../database.js";
import { type Column, readTables, type Table } from "../schema/describe.js";
import { createTables, SCHEMAS } from "../schema/version.js";
import { JSON_COLUMNS } from "./damage.js";
import { type PageReader, type StoredRecord, type TreePage, type Value, withPages } from "./pages.js";

/** An unreachable record with fewer columns looks like an index entry, unless it has all of its table's and ends in text. */
const DISTINCTIVE_COLUMNS = 6;

type OnRow = (table: Table, values: readonly Value[]) => void;

/** Builds in the empty `db` a store of the damaged file's version, with every row that is whole. Says how many. */
export function salvage(path: string, db: Database): number {
  return withPages(path, (pages) => {
    createTables(db, detectVersion(pages));
    db.exec("PRAGMA foreign_keys = OFF");
    let saved = 0;
    db.transaction(() =>
      scan(pages, readTables(db), ({ name, columns }, values) => {
        const names = columns.slice(0, values.length).map((column) => `[${column.name}]`);
        saved += db.run(`INSERT OR IGNORE INTO [${name}] (${names}) VALUES (${names.map(() => "?")})`, ...values);
      }),
    );
    return saved;
  });
}

/** The file's version. Without a header, it is the oldest whose tables fit the most rows, so that no upgrade is skipped. */
function detectVersion(pages: PageReader): number {
  const stated = pages.version();
  if (stated && SCHEMAS.has(stated)) return stated;
  let best = { version: 0, rows: -1 };
  for (const version of SCHEMAS.keys()) {
    let rows = 0;
    scan(pages, tablesAt(version), () => rows++);
    if (rows > best.rows) best = { version, rows };
  }
  return best.version;
}

/** Follows each table from its root, then takes in the pages that nothing leads to. */
function scan(pages: PageReader, tables: readonly Table[], onRow: OnRow): void {
  const unvisited = new Set(pages.pageNumbers());
  function* treeFrom(root: number): Iterable<TreePage> {
    const page = unvisited.delete(root) ? pages.read(root) : null;
    if (page) yield page;
    for (const child of page?.children ?? []) yield* treeFrom(child);
  }
  const take = (table: Table, { records }: TreePage): void => {
    for (const { rowid, values } of records.filter((record) => fits(table, record)))
      onRow(
        table,
        values.map((value, index) => (table.columns[index]?.isRowid ? rowid : value)),
      );
  };

  // The schema's root is the first page. If that is lost, its other pages are known by what they hold.
  const schemaRoots = pages.read(1) ? [1] : pages.pageNumbers().filter((number) => isSchemaPage(pages.read(number)));
  for (const { values } of schemaRoots.flatMap((root) => [...treeFrom(root)]).flatMap(({ records }) => records)) {
    const [type, name, , root] = values;
    const table = tables.find((each) => each.name === name);
    // A table whose name is garbled is left to be known by its shape.
    if (!table && type !== "index") continue;
    for (const page of treeFrom(Number(root))) if (table) take(table, page);
  }
  for (const number of unvisited) {
    const page = pages.read(number);
    const table = page && tableByShape(tables, page.records);
    if (page && table) take(table, page);
  }
}

function isSchemaPage(page: TreePage | null): boolean {
  const [type, , , root, ...sql] = page?.records[0]?.values ?? [];
  return (type === "table" || type === "index") && typeof root === "number" && sql.length === 1;
}

/** The table that a page's records fit. Of two with one shape it guesses only one whose foreign key is checked later. */
function tableByShape(tables: readonly Table[], records: readonly StoredRecord[]): Table | undefined {
  const isDistinctive = ({ columns, hasRowid }: Table, { values }: StoredRecord): boolean =>
    values.length >= DISTINCTIVE_COLUMNS ||
    (values.length === columns.length && (hasRowid || typeof values.at(-1) === "string"));
  const fitting = tables.filter(
    (table) =>
      2 * sum(records, (record) => Number(isDistinctive(table, record) && fits(table, record))) > records.length,
  );
  const [table, rival] = fitting.length > 1 ? fitting.filter(({ hasParent }) => hasParent) : fitting;
  return rival ? undefined : table;
}

function fits({ columns, hasRowid }: Table, { rowid, values }: StoredRecord): boolean {
  if (hasRowid !== (rowid !== null) || values.length > columns.length) return false;
  return columns.every((column, index) =>
    index < values.length ? holds(column, values[index] ?? null) : column.isOptional,
  );
}

function holds({ name, type, isRequired, isRowid }: Column, value: Value): boolean {
  if (isRowid || value === null) return value === null && (isRowid || !isRequired);
  if (typeof value === "number") return type === "REAL" || (type === "INTEGER" && Number.isInteger(value));
  return type === "TEXT" && !value.includes("\0") && (!JSON_COLUMNS.has(name) || isJson(value));
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function tablesAt(version: number): Table[] {
  return inMemory((db) => {
    createTables(db, version);
    return readTables(db);
  });
}
