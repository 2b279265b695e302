import { FlywheelError } from "../model/errors.js";
import type { Database } from "./database.js";
import { CLUSTERS } from "./migrations/clusters.js";
import { CORE } from "./migrations/core.js";
import { FIELD } from "./migrations/field.js";
import { HISTORY } from "./migrations/history.js";
import { LEARNING } from "./migrations/learning.js";
import { OUTCOMES } from "./migrations/outcomes.js";
import { PROVENANCE } from "./migrations/provenance.js";
import { redactAgain } from "./migrations/redaction.js";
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
  redactAgain,
  RUNS,
  TRIALS,
  FIELD,
  LEARNING,
  PROVENANCE,
];

export function migrate(db: Database, path: string): void {
  const currentVersion = (): number => {
    const version = db.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
    if (version <= MIGRATIONS.length) return version;
    throw new FlywheelError(
      "store_unusable",
      `${path} was written by a newer Flywheel (store version ${version}; this one reads up to ${MIGRATIONS.length}).`,
      "Upgrade Flywheel. The store has not been changed.",
    );
  };
  const found = currentVersion();
  if (found === MIGRATIONS.length) return;
  db.transaction(() => {
    // Asked again under the lock: another process may have got here first.
    for (const migration of MIGRATIONS.slice(currentVersion())) {
      if (typeof migration === "string") db.exec(migration);
      else migration(db);
    }
    db.exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
  });
  // What has just been redacted may also lie in pages that an earlier release freed without wiping.
  if (found > 0) db.rewrite();
}
