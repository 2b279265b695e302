import type { Signature } from "../../../core/model/signature.js";
import type { Database } from "../database.js";
import { FORMATTED_SIGNATURE, IS_FAILURE_OF_CALL } from "./call-rows.js";

/** What the id in a column or parameter leads to now: itself, or the cluster that it was merged into. */
export function currentCluster(id: string): string {
  return `(SELECT coalesce(known.successor, known.id) FROM clusters known WHERE known.id = ${id})`;
}

export type ShellSignature = [id: string, formatted: string, errorLines: string[]];

/** How a cluster came to be what it is. */
export interface Lineage {
  /** The ids of the clusters that were merged into it. They still lead to it. */
  readonly formerIds: readonly string[];
  /** Where a change of rules parted failures that were once together. */
  readonly splitFrom: string | null;
  readonly splitInto: readonly string[];
}

/** Clusters as people know them: by an id, which outlasts their signatures. */
export class Clusters {
  constructor(private readonly db: Database) {}

  /** Every id that leads to a cluster, with that cluster. A signature's own id does, unless a cluster has it. */
  ids(): Map<string, string> {
    const sql = `SELECT json_group_array(json_array(id, cluster)) FROM (
      SELECT id, coalesce(successor, id) AS cluster FROM clusters UNION ALL
      SELECT id, cluster FROM signatures WHERE cluster IS NOT NULL AND id NOT IN (SELECT id FROM clusters))`;
    return new Map(this.db.json<[string, string][]>(sql));
  }

  /** The cluster that a formatted signature leads to, under today's rules or earlier ones. */
  withSignature(formatted: string): string | null {
    const sql = `SELECT coalesce(cluster, ${currentCluster("s.id")},
        (SELECT cluster FROM observations WHERE signature = s.id)) AS cluster
      FROM signatures s WHERE ${FORMATTED_SIGNATURE} = ?`;
    return this.db.get<{ cluster: string | null }>(sql, formatted)?.cluster ?? null;
  }

  readTitle(id: string): string {
    return this.db.json(
      "SELECT json_quote(title) FROM clusters k JOIN signatures s ON s.id = k.signature WHERE k.id = ?",
      id,
    );
  }

  /** Formatted. These are the ones that lead to it under today's rules. */
  listSignatures(id: string): Set<string> {
    const sql = `SELECT json_group_array(${FORMATTED_SIGNATURE}) FROM signatures s WHERE cluster = ?`;
    return new Set(this.db.json<string[]>(sql, id));
  }

  /** The signatures of its failed shell calls, with the lines that gave each away. */
  listShellSignatures(cluster: string): ShellSignature[] {
    const sql = `SELECT json_group_array(json_array(id, formatted, json(lines))) FROM (
      SELECT s.id, ${FORMATTED_SIGNATURE} AS formatted, json_group_array(DISTINCT o.message) AS lines
      FROM observations o JOIN signatures s ON s.id = o.signature JOIN calls c ON ${IS_FAILURE_OF_CALL}
      WHERE o.cluster = ? AND c.kind = 'shell' AND NOT o.stopped GROUP BY s.id)`;
    return this.db.json(sql, cluster);
  }

  ignored(): Set<string> {
    return new Set(
      this.db.json<string[]>("SELECT json_group_array(id) FROM clusters WHERE ignored AND successor IS NULL"),
    );
  }

  /** Says whether that changed anything. */
  setIgnored(id: string, ignored: boolean): boolean {
    return this.db.run("UPDATE clusters SET ignored = ?2 WHERE id = ?1 AND ignored != ?2", id, ignored) > 0;
  }

  readLineage(id: string): Lineage {
    const sql = `SELECT json_object(
        'formerIds', json((SELECT json_group_array(id) FROM clusters WHERE successor = k.id)),
        'splitFrom', nullif(${currentCluster("k.parent")}, k.id),
        'splitInto', json((SELECT json_group_array(id) FROM clusters part
          WHERE part.parent IS NOT NULL AND part.successor IS NULL AND part.id != k.id
            AND ${currentCluster("part.parent")} = k.id)))
      FROM clusters k WHERE id = ?`;
    return this.db.json(sql, id);
  }

  /**
   * Where these calls of these clusters are now, and the signature that each would fail with today: its own, or its
   * cluster's if its own is no longer given.
   */
  locate(clusters: readonly string[], calls: readonly string[]): (Signature & { call: string; cluster: string })[] {
    const sql = `SELECT o.call, o.cluster, s.cause, s.program, s.subject
       FROM observations o JOIN clusters k ON k.id = o.cluster JOIN signatures own ON own.id = o.signature
       JOIN signatures s ON s.id = iif(own.cluster IS o.cluster, own.id, k.signature)
       WHERE o.cluster IN (SELECT value FROM json_each(?)) AND o.call IN (SELECT value FROM json_each(?))`;
    return this.db.all(sql, JSON.stringify(clusters), JSON.stringify(calls));
  }
}
