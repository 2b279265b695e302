import { closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { FlywheelError, systemCodeOf } from "../../core/model/errors.js";
import { Database } from "../store/database.js";
import { homePath } from "./layout.js";

/** Long enough to outlast a process that only tests whether the lock is held. */
const BRIEF_WAIT_MS = 200;
/** Long enough for the upgrade or repair of a large store. */
const HOME_WAIT_MS = 300_000;

const heldHomes = new Set<string>();

/**
 * Waits for the home's lock, which covers work that takes more than one transaction: creating, upgrading, copying or
 * replacing the store, and changing a user's file. It nests. Never ask for it inside a transaction.
 */
export function withHomeLock<Result>(home: string, work: () => Result): Result {
  if (heldHomes.has(home)) return work();
  const release = tryLock(homePath(home, "locks", "home"), HOME_WAIT_MS);
  if (!release) {
    const message = `Another Flywheel has been at work in ${home} for ${HOME_WAIT_MS / 60_000} minutes.`;
    throw new FlywheelError("conflict", message, "Try again when it has finished.");
  }
  heldHomes.add(home);
  try {
    return work();
  } finally {
    heldHomes.delete(home);
    release();
  }
}

/**
 * Takes a lock between processes, and gives the way to release it, or null if it is held. It is SQLite's lock on an
 * empty file: the system drops it when its holder dies, so it is never stale.
 */
export function tryLock(path: string, waitMs = BRIEF_WAIT_MS): (() => void) | null {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // Closing a file drops this process's locks on it, hence the test.
  if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
  const db = new Database(path);
  try {
    db.exec(`PRAGMA busy_timeout = ${waitMs}; PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE`);
  } catch (error) {
    db.close();
    if (systemCodeOf(error) === "SQLITE_BUSY") return null;
    throw error;
  }
  return () => {
    db.exec("ROLLBACK");
    db.close();
  };
}
