import { FlywheelError, messageOf, systemCodeOf } from "../../core/model/errors.js";

/** The store is damaged, emptied or gone, and a repair is the way back. */
export class DamagedStoreError extends FlywheelError {
  constructor(path: string, state: string, cause?: unknown) {
    const remedy = "Run `flywheel doctor --repair`. It restores the latest copy, and saves what the file still holds.";
    super("store_unusable", `The store at ${path} ${state}.`, remedy, { cause });
  }
}

export function readOnlyError(home: string, cause?: unknown): FlywheelError {
  const remedy = "Make the folder and its files writable, or set FLYWHEEL_HOME to another one.";
  return new FlywheelError("store_unusable", `${home} is read-only, and this has to write to it.`, remedy, { cause });
}

export function isSqliteError(error: unknown): boolean {
  return systemCodeOf(error)?.startsWith("SQLITE_") ?? false;
}

/** Turns SQLite's report of a damaged file into an error that names the remedy. Any other error stays as it is. */
export function explainDamage(error: unknown, path: string): unknown {
  const isDamage = /^SQLITE_(?:NOTADB|CORRUPT)/.test(systemCodeOf(error) ?? "");
  return isDamage ? new DamagedStoreError(path, `is damaged: ${messageOf(error)}`, error) : error;
}
