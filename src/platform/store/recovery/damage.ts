import { statSync } from "node:fs";
import { inMemory } from "../database.js";
import { DamagedStoreError, explainDamage } from "../errors.js";
import { readVersion } from "../schema/version.js";
import { PAGE_BYTES, withPages } from "./pages.js";
import { requireSound } from "./soundness.js";

/** Reads a whole store or copy that no process has open, and says what is wrong with it, under the path `named`. */
export function findDamageIn(path: string, named = path): DamagedStoreError | null {
  try {
    requireWholePages(path, named);
    if (!withPages(path, (pages) => pages.hasHeader())) return new DamagedStoreError(named, "has a damaged header");
    inMemory(
      (db) =>
        db.withAttached(path, "", () => {
          readVersion(db, named, "other");
          requireSound(db, named, "integrity_check", "other");
        }),
      (error) => explainDamage(error, named),
    );
    return null;
  } catch (error) {
    if (error instanceof DamagedStoreError) return error;
    throw error;
  }
}

/** SQLite takes an empty file for a new database, and fills up a last page that was cut short with zeros. */
export function requireWholePages(path: string, named: string): void {
  const { size } = statSync(path);
  if (size === 0) throw new DamagedStoreError(named, "has been emptied");
  if (size % PAGE_BYTES !== 0) throw new DamagedStoreError(named, "is damaged: it ends in the middle of a page");
}
