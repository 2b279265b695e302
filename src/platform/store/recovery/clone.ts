import { renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { LAYOUT } from "../../home/layout.js";
import type { Database } from "../database.js";

/** The name of a file that is being written. One will do under the home's lock, and the next run clears what a crash left. */
export const DRAFT: string = LAYOUT.storeDraft.path;

/**
 * Builds in an empty database the schema and rows of the one that is attached as `other`. `filter` gives, for a table,
 * the condition that its rows must meet.
 */
export function cloneAttached(db: Database, filter: (table: string) => string = () => "true"): void {
  const objects = db.all<{ type: string; name: string; sql: string }>(
    "SELECT type, name, sql FROM other.sqlite_schema WHERE name NOT GLOB 'sqlite_*' ORDER BY type != 'table'",
  );
  const version = db.get<{ user_version: number }>("PRAGMA other.user_version")?.user_version;
  db.exec(`PRAGMA foreign_keys = OFF; PRAGMA user_version = ${version}`);
  db.transaction(() => {
    for (const { type, name, sql } of objects) {
      db.exec(sql);
      if (type === "table") db.exec(`INSERT INTO main.[${name}] SELECT * FROM other.[${name}] WHERE ${filter(name)}`);
    }
  });
  db.exec("PRAGMA foreign_keys = ON");
}

/** Writes a database into a new private file, which has its name only once it is complete. `edit` may change it first. */
export function saveAs(db: Database, schema: "main" | "other", path: string, edit?: (draft: string) => void): void {
  const draft = join(dirname(path), DRAFT);
  const discard = (): void => {
    for (const each of [draft, `${draft}-journal`]) rmSync(each, { force: true });
  };
  discard();
  try {
    // SQLite gives its side files the mode of this one.
    writeFileSync(draft, "", { mode: 0o600 });
    db.run(`VACUUM ${schema} INTO ?`, draft);
    edit?.(draft);
    renameSync(draft, path);
  } finally {
    discard();
  }
}
