import { statSync } from "node:fs";
import { count } from "../model/text.js";
import { inMemory } from "./database.js";
import { DamagedStoreError, explainDamage } from "./errors.js";
import { countGarbledRows } from "./salvage.js";
import { versionOf } from "./schema.js";
import { requireSound } from "./soundness.js";

/** Reads a whole store or copy that no process has open, and says what is wrong with it, under the path `named`. */
export function damageIn(path: string, named = path): DamagedStoreError | null {
  if (statSync(path).size === 0) return new DamagedStoreError(named, "has been emptied");
  try {
    const version = inMemory(
      (db) =>
        db.withAttached(path, "", () => {
          requireSound(db, named, "integrity_check");
          return versionOf(db, named, "other");
        }),
      (error) => explainDamage(error, named),
    );
    const garbled = version === 0 ? 0 : countGarbledRows(path);
    return garbled === 0 ? null : new DamagedStoreError(named, `is damaged: ${count(garbled, "row")} cannot be read`);
  } catch (error) {
    if (error instanceof DamagedStoreError) return error;
    throw error;
  }
}
