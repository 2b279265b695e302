import { closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { systemCodeOf } from "../model/errors.js";
import { Database } from "./database.js";

/** Long enough to outlast someone who only looks whether the lock is held. */
const PATIENCE_MS = 200;

/**
 * Takes a lock between processes, and gives the way to release it, or null if it is held. It is SQLite's lock on an
 * empty file: the system drops it when its holder dies, so it is never stale.
 */
export function tryLock(path: string): (() => void) | null {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // Closing a file drops this process's locks on it, hence the test.
  if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
  const db = new Database(path);
  try {
    db.exec(`PRAGMA busy_timeout = ${PATIENCE_MS}; PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE`);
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
