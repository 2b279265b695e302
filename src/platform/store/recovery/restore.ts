import { copyFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { groupBy } from "../../../core/model/collections.js";
import { homePath } from "../../home/layout.js";
import { Database } from "../database.js";
import { createStore } from "../open.js";
import { readTables } from "../schema/describe.js";
import { migrate } from "../schema/version.js";
import { SHOW_NO_LABEL, SHOW_WINNING_GOLD } from "../tables/episodes.js";
import { type Copy, listCopies, RECORD_TABLES } from "./copies.js";
import { findDamageIn } from "./damage.js";
import { salvage } from "./salvage.js";

/** Tables that are left empty, so that every transcript is read again, and what came from an old file is redacted again. */
const NOT_RESTORED = new Set(["cursors", "verifier_checks", "redactions"]);

/** Restores the invariants that no foreign key states: an observation has a signature and a standing cluster, and a fix has a cluster. */
const RESTORE_INVARIANTS = `
  DELETE FROM observations WHERE signature NOT IN (SELECT id FROM signatures)
    OR (type = 'failure' AND (agent, call) IN (SELECT agent, id FROM calls WHERE status IN ('ok', 'excused')));
  INSERT OR IGNORE INTO clusters (id, signature, first_seen)
    SELECT cluster, (SELECT min(id) FROM signatures s WHERE s.cluster = fixes.cluster), made_at FROM fixes
    WHERE cluster IS NOT NULL;
  UPDATE clusters SET successor = NULL WHERE successor NOT IN (SELECT id FROM clusters);
  UPDATE clusters SET parent = NULL WHERE parent NOT IN (SELECT id FROM clusters);
  UPDATE clusters SET signature = NULL WHERE signature NOT IN (SELECT id FROM signatures);
  UPDATE signatures SET cluster = (SELECT coalesce(successor, id) FROM clusters WHERE id = signatures.cluster);
  UPDATE observations SET cluster = (SELECT coalesce(successor, id) FROM clusters WHERE id = observations.cluster);
  UPDATE observations SET unassigned = 1 WHERE cluster IS NULL;
  UPDATE clusters AS k SET signature = (SELECT min(signature) FROM observations WHERE cluster = k.id) WHERE signature IS NULL;
  DELETE FROM signature_keys WHERE signature NOT IN (SELECT id FROM signatures);
  UPDATE episodes SET stale = 1`;

export interface Restoration {
  /** The copies that were used, newest first. */
  readonly copies: readonly Copy[];
  /** How many rows could still be read from the home's own file. */
  readonly salvaged: number;
}

/**
 * Builds a store in `folder` from what the home's file still holds and from its copies, and changes none of them.
 * `isStale` says that the file is older than the copies.
 *
 * Of two versions of a row, the one merged first stays. For a decision that is the newest. For a record it is the copy's,
 * since damage can change a number unseen, and the transcripts bring a record up to date.
 */
export function rebuildStore(home: string, folder: string, isStale: boolean): Restoration {
  const [path, salvagePath, part] = [homePath(folder, "store"), join(folder, "salvaged"), join(folder, "part")];
  createStore(path);
  const salvaged = salvageInto(salvagePath, homePath(home, "store"));
  if (!isStale) merge(path, salvagePath, (table) => !RECORD_TABLES.has(table));

  const copies: Copy[] = [];
  let hasDecisions = false;
  for (const copy of listCopies(home)) {
    if (hasDecisions && copy.kind === "decisions") continue;
    // The old file may have been upgraded since, which leaves a new copy of it.
    if (isStale && copy.kind === "migration") continue;
    rmSync(part, { force: true });
    const isSound = findDamageIn(copy.path) === null;
    if (isSound) upgradeInto(part, copy.path);
    else if (salvageInto(part, copy.path) === 0) continue;
    // An older copy would bring back what has been withdrawn since, such as a label.
    merge(path, part, (table) => !hasDecisions || RECORD_TABLES.has(table));
    copies.push(copy);
    hasDecisions ||= isSound;
    if (isSound && copy.kind !== "decisions") break;
  }
  merge(path, salvagePath, () => true);
  withoutForeignKeys(path, makeConsistent);
  return { copies, salvaged };
}

function upgradeInto(path: string, sound: string): void {
  copyFileSync(sound, path);
  withoutForeignKeys(path, (db) => migrate(db, sound));
}

/** Says how many rows it saved. */
function salvageInto(path: string, damaged: string): number {
  writeFileSync(path, "", { mode: 0o600 });
  return withoutForeignKeys(path, (db) => {
    const rows = salvage(damaged, db);
    migrate(db, damaged);
    return rows;
  });
}

function merge(path: string, part: string, isWanted: (table: string) => boolean): void {
  withoutForeignKeys(path, (db) =>
    db.withAttached(part, "mode=ro", () => {
      for (const { name } of readTables(db).filter(({ name }) => isWanted(name) && !NOT_RESTORED.has(name)))
        db.exec(`INSERT OR IGNORE INTO main.[${name}] SELECT * FROM other.[${name}]`);
    }),
  );
}

/** Opens a file with its foreign keys off, since a row's parent may be lost, or come with a later copy. */
function withoutForeignKeys<Result>(path: string, work: (db: Database) => Result): Result {
  const db = new Database(path);
  try {
    db.exec("PRAGMA foreign_keys = OFF");
    return work(db);
  } finally {
    db.close();
  }
}

/** Drops the rows that do not fit together, as those of several copies may not. The transcripts bring them back. */
function makeConsistent(db: Database): void {
  db.transaction(() => {
    db.exec(RESTORE_INVARIANTS);
    let dropped: number;
    do dropped = dropOrphans(db);
    while (dropped > 0);
    const gold = "SELECT id FROM episodes WHERE tier = 'gold' UNION SELECT episode FROM gold_labels";
    for (const { id } of db.all<{ id: string }>(gold))
      if (db.run(SHOW_WINNING_GOLD, id) === 0) db.run(SHOW_NO_LABEL, id);
  });
}

/** Deletes the rows whose foreign key leads nowhere, and says how many. */
function dropOrphans(db: Database): number {
  let dropped = 0;
  for (const { name: table } of readTables(db)) {
    type Part = { id: number; table: string; from: string; to: string };
    const parts = db.all<Part>("SELECT * FROM pragma_foreign_key_list(?)", table);
    for (const key of groupBy(parts, ({ id }) => id).values()) {
      const [from, to] = [key.map((part) => `[${part.from}]`), key.map((part) => `[${part.to}]`)];
      dropped += db.run(
        `DELETE FROM [${table}] WHERE ${from[0]} NOTNULL AND (${from}) NOT IN (SELECT ${to} FROM [${key[0].table}])`,
      );
    }
  }
  return dropped;
}
