import { copyFileSync, rmSync, writeFileSync } from "node:fs";
import { groupBy } from "../model/collections.js";
import { saveAs } from "./clone.js";
import { type Copy, listCopies, RECORD_TABLES } from "./copies.js";
import { damageIn } from "./damage.js";
import { Database, inMemory } from "./database.js";
import { SHOW_NO_LABEL, SHOW_WINNING_GOLD } from "./episodes.js";
import { storeFile } from "./home-files.js";
import { salvage } from "./salvage.js";
import { migrate } from "./schema.js";

/** Without these, the next harvest reads every transcript again. */
const NOT_RESTORED = new Set(["cursors", "verifier_checks"]);

/** What the foreign keys do not say: a failed call has a failure, and a failure has a signature and a standing cluster. */
const REJOIN = `
  DELETE FROM failures WHERE signature NOT IN (SELECT id FROM signatures)
    OR (agent, call) IN (SELECT agent, id FROM calls WHERE status IN ('ok', 'excused'));
  DELETE FROM calls WHERE status = 'failed' AND (agent, id) NOT IN (SELECT agent, call FROM failures);
  INSERT OR IGNORE INTO clusters (id, signature, first_seen)
    SELECT cluster, (SELECT min(id) FROM signatures s WHERE s.cluster = fixes.cluster), made_at FROM fixes;
  UPDATE clusters SET successor = NULL WHERE successor NOT IN (SELECT id FROM clusters);
  UPDATE clusters SET parent = NULL WHERE parent NOT IN (SELECT id FROM clusters);
  UPDATE clusters SET signature = NULL WHERE signature NOT IN (SELECT id FROM signatures);
  UPDATE signatures SET cluster = (SELECT coalesce(successor, id) FROM clusters WHERE id = signatures.cluster);
  UPDATE failures SET cluster = (SELECT coalesce(successor, id) FROM clusters WHERE id = failures.cluster);
  UPDATE failures SET loose = 1 WHERE cluster IS NULL;
  UPDATE clusters AS k SET signature = (SELECT min(signature) FROM failures WHERE cluster = k.id) WHERE signature IS NULL;
  DELETE FROM signature_keys WHERE signature NOT IN (SELECT id FROM signatures);
  UPDATE episodes SET stale = 1`;

export interface Restoration {
  /** The copies that were used, newest first. */
  readonly copies: readonly Copy[];
  /** How many rows could still be read from the home's own file. */
  readonly salvaged: number;
}

/**
 * Builds a store in `folder` from what the home's file still holds and from its copies. Where two have the same row,
 * the newer wins. `isStale` says that the file is older than the copies. It changes none of them.
 */
export function rebuildStore(home: string, folder: string, isStale: boolean): Restoration {
  const [path, scratch] = [storeFile(folder), `${storeFile(folder)}.part`];
  inMemory((empty) => {
    migrate(empty, path);
    saveAs(empty, "main", path);
  });
  const copies: Copy[] = [];
  let salvaged = 0;
  const addOwnFile = (): void => {
    salvaged = prepare(scratch, (part) => salvage(storeFile(home), part));
    merge(path, scratch, () => true);
  };

  if (!isStale) addOwnFile();
  let hasDecisions = false;
  for (const copy of listCopies(home)) {
    if (hasDecisions && copy.kind === "decisions") continue;
    const isSound = damageIn(copy.path) === null;
    if (isSound) prepare(scratch, () => 0, copy.path);
    else if (prepare(scratch, (part) => salvage(copy.path, part)) === 0) continue;
    // An older copy would bring back what has been withdrawn since, such as a label.
    merge(path, scratch, (table) => !hasDecisions || RECORD_TABLES.has(table));
    copies.push(copy);
    hasDecisions ||= isSound;
    if (isSound && copy.kind !== "decisions") break;
  }
  if (isStale) addOwnFile();
  rmSync(scratch);
  withTarget(path, makeConsistent);
  return { copies, salvaged };
}

/** Makes a store of today's version at `path`, out of a sound `original` or of what `fill` puts in. */
function prepare(path: string, fill: (part: Database) => number, original?: string): number {
  rmSync(path, { force: true });
  if (original) copyFileSync(original, path);
  else writeFileSync(path, "", { mode: 0o600 });
  const part = new Database(path);
  try {
    const rows = fill(part);
    migrate(part, path);
    return rows;
  } finally {
    part.close();
  }
}

function merge(path: string, part: string, isWanted: (table: string) => boolean): void {
  withTarget(path, (db) =>
    db.withAttached(part, "mode=ro", () => {
      for (const table of tableNames(db).filter((name) => isWanted(name) && !NOT_RESTORED.has(name)))
        db.exec(`INSERT OR IGNORE INTO main.[${table}] SELECT * FROM other.[${table}]`);
    }),
  );
}

function withTarget(path: string, work: (db: Database) => void): void {
  const db = new Database(path);
  try {
    db.exec("PRAGMA foreign_keys = OFF");
    work(db);
  } finally {
    db.close();
  }
}

/** Rows from several moments, or from a file with gaps, may not fit together. The transcripts bring back what is dropped. */
function makeConsistent(db: Database): void {
  db.transaction(() => {
    db.exec(REJOIN);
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
  for (const table of tableNames(db)) {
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

function tableNames(db: Database): string[] {
  return db.json(
    "SELECT json_group_array(name) FROM main.sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'",
  );
}
