import { FlywheelError } from "../../../core/model/errors.js";
import type { Database } from "../database.js";
import { currentCluster } from "./clusters.js";
import { OBSERVED, OBSERVED_AT } from "./selection.js";

const LISTED = "(SELECT value FROM json_each(?))";

const IN_USE = "(SELECT signature FROM observations)";

/** A cluster that loses a signature is grouped again, since that one may have held its keys, or led it. */
const ERASE_EMPTY_CLUSTERS = `
  DELETE FROM clusters WHERE coalesce(successor, id) NOT IN (
    SELECT cluster FROM observations WHERE cluster IS NOT NULL
    UNION SELECT ${currentCluster("cluster")} FROM fixes WHERE cluster IS NOT NULL);
  UPDATE clusters SET parent = NULL WHERE parent NOT IN (SELECT id FROM clusters);
  UPDATE clusters SET stale = 1 WHERE id IN (SELECT cluster FROM signatures WHERE id NOT IN ${IN_USE});
  UPDATE clusters AS k SET signature = coalesce(
      (SELECT o.signature FROM ${OBSERVED} WHERE o.cluster = k.id ORDER BY o.stopped, ${OBSERVED_AT} LIMIT 1), signature)
    WHERE signature NOT IN ${IN_USE};
  DELETE FROM signatures
    WHERE id NOT IN ${IN_USE} AND id NOT IN (SELECT signature FROM clusters WHERE signature IS NOT NULL);
  UPDATE signatures SET cluster = NULL WHERE cluster NOT IN (SELECT id FROM clusters);
  DELETE FROM signature_keys WHERE signature NOT IN (SELECT id FROM signatures)`;

/** Every deletion of episodes, calls and fixes. Call all but `scrub` in a transaction. */
export class Eraser {
  constructor(private readonly db: Database) {}

  /** With their calls, replies and observations. Says how many calls that was. */
  eraseEpisodes(ids: readonly string[]): number {
    if (ids.length === 0) return 0;
    const { db } = this;
    const list = JSON.stringify(ids);
    const calls = this.eraseCallsWhere(`episode IN ${LISTED}`, list);
    // Without it, the foreign key is checked by a search of all replies for each episode. It is too large to keep.
    db.exec("CREATE INDEX replies_by_episode ON replies (episode)");
    db.run(`DELETE FROM replies WHERE episode IN ${LISTED}`, list);
    db.run(`DELETE FROM observations WHERE episode IN ${LISTED}`, list);
    db.run(`DELETE FROM imported_episodes WHERE episode IN ${LISTED}`, list);
    db.run(`DELETE FROM episodes WHERE id IN ${LISTED}`, list);
    db.exec("DROP INDEX replies_by_episode");
    return calls;
  }

  /** Says how many calls it deleted. */
  eraseCallsBetween(episode: string, from: number, to: number): number {
    return this.eraseCallsWhere("episode = ? AND started_at BETWEEN ? AND ?", episode, from, to);
  }

  /** Deletes fixes with their evidence, and the journal of each file that no other fix was written to. */
  eraseFixes(ids: readonly string[]): void {
    const list = JSON.stringify(ids);
    this.db.run(`DELETE FROM evidence WHERE fix IN ${LISTED}`, list);
    this.db.run(`DELETE FROM fixes WHERE id IN ${LISTED}`, list);
    this.db.run(`DELETE FROM journal WHERE subject GLOB 'fx_*' AND subject NOT IN (SELECT id FROM fixes)
      AND path NOT IN (SELECT path FROM journal WHERE subject IN (SELECT id FROM fixes))`);
  }

  /** Deletes the clusters and signatures that nothing uses, since a signature may name a program or a module. */
  eraseEmptyClusters(): void {
    this.db.exec(ERASE_EMPTY_CLUSTERS);
  }

  scrub(): void {
    if (!this.db.wipe()) {
      const message = "It is forgotten, but its text is still in the store's file, which another process is reading.";
      throw new FlywheelError("conflict", message, "Run this again when that process has finished.");
    }
  }

  private eraseCallsWhere(condition: string, ...parameters: (string | number)[]): number {
    const sql = `DELETE FROM observations WHERE (call, agent) IN (SELECT id, agent FROM calls WHERE ${condition})`;
    this.db.run(sql, ...parameters);
    return this.db.run(`DELETE FROM calls WHERE ${condition}`, ...parameters);
  }
}
