import { FlywheelError } from "../../core/model/errors.js";
import type { Database } from "./database.js";
import { DamagedStoreError } from "./errors.js";
import { CLUSTERS } from "./migrations/clusters.js";
import { CORE } from "./migrations/core.js";
import { FIELD } from "./migrations/field.js";
import { HISTORY } from "./migrations/history.js";
import { LEARNING } from "./migrations/learning.js";
import { OUTCOMES } from "./migrations/outcomes.js";
import { PROVENANCE } from "./migrations/provenance.js";
import { REDACTIONS } from "./migrations/redaction.js";
import { REVIEWS } from "./migrations/reviews.js";
import { RUNS } from "./migrations/runs.js";
import { TRIALS } from "./migrations/trials.js";

/**
 * Entry N takes a store from version N to N + 1. Once released, an entry never changes: add another.
 * Times are milliseconds since 1970.
 */
const MIGRATIONS: readonly (string | ((db: Database) => void))[] = [
  CORE,
  HISTORY,
  OUTCOMES,
  CLUSTERS,
  REVIEWS,
  "-- Redacted the store again, which is now done when a home is opened.",
  RUNS,
  TRIALS,
  FIELD,
  LEARNING,
  PROVENANCE,
  REDACTIONS,
];

export const STORE_VERSION = MIGRATIONS.length;

/** No release will reach it, so a version beyond it is garbage. */
const IMPOSSIBLE_VERSION = 100_000;

/** Refuses a store that a later release wrote. */
export function versionOf(db: Database, path: string, schema: "main" | "other" = "main"): number {
  const version = db.get<{ user_version: number }>(`PRAGMA ${schema}.user_version`)?.user_version ?? 0;
  if (version < 0 || version >= IMPOSSIBLE_VERSION) throw new DamagedStoreError(path, "has a damaged header");
  if (version <= STORE_VERSION) return version;
  throw new FlywheelError(
    "store_unusable",
    `${path} was written by a newer Flywheel (store version ${version}; this one reads up to ${STORE_VERSION}).`,
    "Upgrade Flywheel. The store has not been changed.",
  );
}

export function migrate(db: Database, path: string, target = STORE_VERSION): void {
  db.transaction(() => {
    for (const migration of MIGRATIONS.slice(versionOf(db, path), target)) {
      if (typeof migration === "string") db.exec(migration);
      else migration(db);
    }
    db.exec(`PRAGMA user_version = ${target}`);
  });
}
