import { FlywheelError } from "../../../core/model/errors.js";
import { DamagedStoreError, type Database } from "../database.js";
import { TABLES } from "./tables.js";
import { UPGRADE_FROM_10 } from "./upgrade.js";
import { TABLES_OF_VERSION_10 } from "./version-10.js";

export const STORE_VERSION = 11;
const OLDEST_VERSION = 10;
/** No release will reach it, so a version beyond it is garbage. */
const IMPOSSIBLE_VERSION = 100_000;

/** The schema of each version that can be read, oldest first. */
export const SCHEMAS: ReadonlyMap<number, string> = new Map([
  [OLDEST_VERSION, TABLES_OF_VERSION_10],
  [STORE_VERSION, TABLES],
]);

/** A store's version, which is 0 for a database with no schema yet. It throws for one that this release cannot read. */
export function readVersion(db: Database, path: string, schema: "main" | "other" = "main"): number {
  const version = db.get<{ user_version: number }>(`PRAGMA ${schema}.user_version`)?.user_version ?? 0;
  if (version === 0 || SCHEMAS.has(version)) return version;
  if (version < 0 || version >= IMPOSSIBLE_VERSION) throw new DamagedStoreError(path, "has a damaged header");
  if (version > STORE_VERSION)
    throw new FlywheelError(
      "store_unusable",
      `${path} was written by a newer Flywheel (store version ${version}; this one reads up to ${STORE_VERSION}).`,
      "Upgrade Flywheel. The store has not been changed.",
    );
  throw new FlywheelError(
    "store_unusable",
    `${path} was written before Flywheel's first release (store version ${version}; this one reads from ${OLDEST_VERSION}).`,
    "Set FLYWHEEL_HOME to another folder, and harvest again. The store has not been changed.",
  );
}

/** Gives an empty database the tables of a version in `SCHEMAS`. */
export function createTables(db: Database, version: number = STORE_VERSION): void {
  db.transaction(() => db.exec(`${SCHEMAS.get(version)}; PRAGMA user_version = ${version}`));
}

/** Brings a database to the present version. */
export function migrate(db: Database, path: string): void {
  db.transaction(() => {
    const version = readVersion(db, path);
    if (version === 0) createTables(db);
    else if (version === OLDEST_VERSION) db.exec(`${UPGRADE_FROM_10}; PRAGMA user_version = ${STORE_VERSION}`);
  });
}
