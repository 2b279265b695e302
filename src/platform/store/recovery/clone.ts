import {
  appendFileSync,
  chmodSync,
  copyFileSync,
  existsSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { FlywheelError, isMissingFile } from "../../../core/model/errors.js";
import { homePath, LAYOUT } from "../../home/layout.js";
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

const ATTEMPTS = 100;
const CHUNK_BYTES = 4 * 1024 * 1024;

const descriptors = new Map<string, number>();

/**
 * Copies a home's store, if it has one, without opening it: even a reader leaves marks beside a SQLite file. The
 * `companions` are copied as of the same moment.
 */
export function copyStoreFiles(home: string, destination: string, companions: readonly string[] = []): void {
  const steady = [homePath(home, "store"), ...companions];
  const versions = (): string =>
    steady.map((path) => (existsSync(path) ? statSync(path, { bigint: true }).mtimeNs : null)).join();
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const before = versions();
    for (const path of [...steady, `${homePath(home, "store")}-wal`])
      copyIfThere(path, join(destination, basename(path)), path === homePath(home, "store"));
    // The log may grow meanwhile, but a file that was copied during a checkpoint would look damaged.
    if (versions() === before) return;
  }
  throw new FlywheelError(
    "conflict",
    "Another Flywheel keeps writing to the store.",
    "Try again when it has finished.",
  );
}

function copyIfThere(original: string, copy: string, isStore: boolean): void {
  rmSync(copy, { force: true });
  try {
    if (isStore) copyKeepingLocks(original, copy);
    else copyFileSync(original, copy);
    chmodSync(copy, 0o600);
  } catch (error) {
    if (!isMissingFile(error)) throw error;
  }
}

/**
 * Closing a file drops all of this process's locks on it. If the process has the store open, another would then delete
 * the write-ahead log from under it. So each store is opened once, and stays open.
 */
function copyKeepingLocks(original: string, copy: string): void {
  const { dev, ino } = statSync(original, { bigint: true });
  const fd = descriptors.get(`${dev} ${ino}`) ?? openSync(original, "r");
  descriptors.set(`${dev} ${ino}`, fd);
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let at = 0, length = CHUNK_BYTES; length > 0; at += length) {
    length = readSync(fd, buffer, 0, CHUNK_BYTES, at);
    appendFileSync(copy, buffer.subarray(0, length), { mode: 0o600 });
  }
}
