import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { FlywheelError, messageOf, systemCodeOf } from "../../core/model/errors.js";
import { storeFile } from "../home/home-files.js";
import { isWritable } from "../system/files.js";
import { Database, inMemory } from "./database.js";
import { DamagedStoreError, explainDamage, readOnlyError } from "./errors.js";
import { accessTo } from "./foreign-database.js";
import { withHomeLock } from "./lock.js";
import { cloneAttached, saveAs } from "./recovery/clone.js";
import { copyBeforeMigration, SMALL_STORE_BYTES } from "./recovery/copies.js";
import { requireWholePages } from "./recovery/damage.js";
import { requireSound } from "./recovery/soundness.js";
import { migrate, readVersion, STORE_VERSION } from "./schema/version.js";

/** Only a home that has had a store has any of these. */
const SIGNS_OF_A_STORE = ["flywheel.db-wal", "ledger.key", "ledger.seal", "copies", "damaged"];

/**
 * Opens the store in `folder`, which is the home or holds a throwaway copy of its store. It creates the first one and
 * upgrades an old one. It never starts afresh in place of one that was lost.
 */
export function openDatabase(home: string, folder: string): { db: Database; isReadOnly: boolean } {
  const [path, named] = [storeFile(folder), storeFile(home)];
  try {
    if (!existsSync(path)) createFirst(home, folder);
    requireWholePages(path, named);
    const isReadOnly = !isWritable(folder) || !isWritable(path);
    return { db: isReadOnly ? loadIntoMemory(home, path) : openInPlace(home, folder), isReadOnly };
  } catch (error) {
    if (error instanceof FlywheelError) throw error;
    throw new FlywheelError(
      "store_unusable",
      `Cannot open the store at ${named}: ${messageOf(error)}.`,
      systemCodeOf(error)?.endsWith("MODULE_NOT_FOUND")
        ? "The store is not at fault. Install Flywheel again."
        : "Check that the folder is yours, writable and not full, or set FLYWHEEL_HOME to another one.",
      { cause: error },
    );
  }
}

function createFirst(home: string, folder: string): void {
  const path = storeFile(folder);
  // In this order, since another first run may be leaving these signs just now.
  if (hasHadStore(home) && !existsSync(path)) throw new DamagedStoreError(storeFile(home), "is missing");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  withHomeLock(folder, () => {
    if (!existsSync(path)) createStore(path);
  });
}

/** The file appears whole, so an empty one is never the work of a crash or of two first runs at once. */
export function createStore(path: string): void {
  inMemory((db) => {
    migrate(db, path);
    saveAs(db, "main", path);
  });
}

function hasHadStore(home: string): boolean {
  return SIGNS_OF_A_STORE.some((name) => existsSync(join(home, name)));
}

function openInPlace(home: string, folder: string): Database {
  const [path, named] = [storeFile(folder), storeFile(home)];
  const db = new Database(path, (error) => explainDamage(error, named));
  const version = readVersion(db, named);
  if (version === 0 && hasHadStore(home)) throw new DamagedStoreError(named, "has been emptied");
  // Damage in a large store is met by the first query that reads it, or by the daily copy, which reads all of it.
  if (db.size <= SMALL_STORE_BYTES || version < STORE_VERSION) requireSound(db, named);
  if (version < STORE_VERSION) withHomeLock(folder, () => upgrade(db, home, folder));
  useWriteAheadLog(db);
  return db;
}

function upgrade(db: Database, home: string, folder: string): void {
  // Asked again under the lock: another process may have got here first.
  const version = readVersion(db, storeFile(home));
  if (version === STORE_VERSION) return;
  if (version > 0 && folder === home) copyBeforeMigration(home);
  migrate(db, storeFile(home));
}

/** In memory, even a store that is due for an upgrade can be read, and no folder has to be writable. */
function loadIntoMemory(home: string, path: string): Database {
  const db = new Database(":memory:", (error) =>
    systemCodeOf(error) === "SQLITE_READONLY" ? readOnlyError(home, error) : explainDamage(error, path),
  );
  const access = accessTo(path);
  // A log that has lost its index, as in a backup, needs a new one. Only in this mode does SQLite keep that in memory.
  if (access === "") db.exec("PRAGMA locking_mode = EXCLUSIVE");
  db.withAttached(path, `mode=ro&${access || "vfs=unix-none"}`, () => cloneAttached(db));
  requireSound(db, path);
  migrate(db, path);
  db.freeze(true);
  return db;
}

/** SQLite does not wait its turn to switch modes, so two first runs can collide here. The mode is kept in the file. */
function useWriteAheadLog(db: Database, attemptsLeft = 100): void {
  try {
    db.exec("PRAGMA journal_mode = WAL");
  } catch (error) {
    if (systemCodeOf(error) !== "SQLITE_BUSY" || attemptsLeft === 0) throw error;
    // An empty transaction does wait, until the other process has finished its write.
    db.transaction(() => undefined);
    useWriteAheadLog(db, attemptsLeft - 1);
  }
}
