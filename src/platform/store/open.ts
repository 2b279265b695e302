import { existsSync, mkdirSync } from "node:fs";
import { FlywheelError, messageOf, systemCodeOf } from "../../core/model/errors.js";
import { homePath } from "../home/layout.js";
import { withHomeLock } from "../home/lock.js";
import { isWritable } from "../system/files.js";
import { accessTo } from "../system/foreign-database.js";
import { DamagedStoreError, Database, explainDamage, inMemory, readOnlyError } from "./database.js";
import { cloneAttached, saveAs } from "./recovery/clone.js";
import { SMALL_STORE_BYTES, takeCopy } from "./recovery/copies.js";
import { requireSound, requireWholePages } from "./recovery/damage.js";
import { createTables, migrate, readVersion, STORE_VERSION } from "./schema/version.js";
import { markRedacted } from "./tables/redactions.js";

/**
 * Opens the store in `folder`, which is the home or holds a throwaway copy of its store. It creates the first one and
 * upgrades an old one. It never starts afresh in place of one that was lost.
 */
export function openDatabase(home: string, folder: string): { db: Database; isReadOnly: boolean } {
  const [path, named] = [homePath(folder, "store"), homePath(home, "store")];
  try {
    const isNew = !existsSync(path) && createFirst(home, folder);
    requireWholePages(path, named);
    const isReadOnly = !isWritable(folder) || !isWritable(path);
    return { db: isReadOnly ? loadIntoMemory(home, path) : openInPlace(home, folder, isNew), isReadOnly };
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

/** False if another first run got there first. */
function createFirst(home: string, folder: string): boolean {
  const path = homePath(folder, "store");
  // In this order, since another first run may be leaving these signs just now.
  if (hasHadStore(home) && !existsSync(path)) throw new DamagedStoreError(homePath(home, "store"), "is missing");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return withHomeLock(folder, () => {
    if (existsSync(path)) return false;
    createStore(path, markRedacted);
    return true;
  });
}

/** Writes a new store atomically, so that neither a crash nor two first runs at once can leave an empty file. */
export function createStore(path: string, fill?: (db: Database) => void): void {
  inMemory((db) => {
    createTables(db);
    fill?.(db);
    saveAs(db, "main", path);
  });
}

/** Only a home that has had a store has any of these. */
function hasHadStore(home: string): boolean {
  const signs = (["ledgerKey", "ledgerSeal", "copies", "damaged"] as const).map((entry) => homePath(home, entry));
  return [`${homePath(home, "store")}-wal`, ...signs].some(existsSync);
}

function openInPlace(home: string, folder: string, isNew: boolean): Database {
  const [path, named] = [homePath(folder, "store"), homePath(home, "store")];
  const db = new Database(path, (error) => explainDamage(error, named));
  const version = readVersion(db, named);
  if (version === 0 && hasHadStore(home)) throw new DamagedStoreError(named, "has been emptied");
  // Damage in a large store is met by the first query that reads it, or by the daily copy, which reads all of it.
  if (!isNew && (db.size <= SMALL_STORE_BYTES || version < STORE_VERSION)) requireSound(db, named);
  if (version < STORE_VERSION) withHomeLock(folder, () => upgrade(db, home, folder));
  useWriteAheadLog(db);
  return db;
}

function upgrade(db: Database, home: string, folder: string): void {
  // Asked again under the lock: another process may have got here first.
  const version = readVersion(db, homePath(home, "store"));
  if (version === STORE_VERSION) return;
  if (version > 0 && folder === home) takeCopy(home, "migration");
  migrate(db, homePath(home, "store"));
}

/** Copies a read-only store into memory, where it can be upgraded without writing to the home. */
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
