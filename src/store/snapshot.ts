import { chmodSync, copyFileSync, existsSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { FlywheelError, isMissingFile } from "../model/errors.js";
import { storeFile } from "./home-files.js";

const ATTEMPTS = 100;

/**
 * Copies a home's store, if it has one, without opening it: even a reader leaves marks beside a SQLite file. The
 * `companions` are copied as of the same moment.
 */
export function copyStore(home: string, destination: string, companions: readonly string[] = []): void {
  const steady = [storeFile(home), ...companions];
  const versions = (): string =>
    steady.map((path) => (existsSync(path) ? statSync(path, { bigint: true }).mtimeNs : null)).join();
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const before = versions();
    for (const path of [...steady, `${storeFile(home)}-wal`]) copyIfThere(path, join(destination, basename(path)));
    // The log may grow meanwhile, but a file that was copied during a checkpoint would look damaged.
    if (versions() === before) return;
  }
  throw new FlywheelError(
    "conflict",
    "Another Flywheel keeps writing to the store.",
    "Try again when it has finished.",
  );
}

function copyIfThere(original: string, copy: string): void {
  rmSync(copy, { force: true });
  try {
    copyFileSync(original, copy);
    chmodSync(copy, 0o600);
  } catch (error) {
    if (!isMissingFile(error)) throw error;
  }
}
