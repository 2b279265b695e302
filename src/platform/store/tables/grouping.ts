import { chunksOf } from "../../../core/model/collections.js";
import type { Nature, Signature } from "../../../core/model/signature.js";
import type { Database } from "../database.js";
import { OBSERVED, OBSERVED_AT } from "./selection.js";

/** The unassigned observations that have one signature and were in one cluster. */
export interface SignatureGroup extends Signature {
  readonly type: string;
  readonly signature: string;
  readonly nature: Nature;
  /** Null for observations that are new. */
  readonly origin: string | null;
  /** Where the signature already belongs, if anywhere. */
  readonly placed: string | null;
  readonly size: number;
  readonly firstSeen: number;
}

/** What regrouping needs to know of an id that has been given out. */
export interface KnownCluster {
  readonly id: string;
  readonly lead: string | null;
  readonly firstSeen: number;
  readonly successor: string | null;
  readonly ignored: boolean;
  readonly hasSignatures: boolean;
}

/** Where some signatures go, and what becomes of the clusters that they touch. */
export interface Placement {
  readonly id: string;
  readonly lead: string;
  readonly firstSeen: number;
  readonly ignored: boolean;
  readonly signatures: readonly string[];
  /** Clusters that become part of this one. */
  readonly absorbed: readonly string[];
  /** The cluster that this one is split off from, and the fixes that it takes with it. */
  readonly parent: string | null;
  readonly fixes: readonly string[];
}

const LISTED = "(SELECT value FROM json_each(?1))";
const STALE = "(SELECT id FROM clusters WHERE stale = 1)";
const REREAD = "observations WHERE unassigned = 1 AND stopped = 0 AND former IS NOT NULL";
const KEYS_PER_STATEMENT = 50_000;
/** Ids are hashes, so a large merge goes all over their indexes. SQLite takes this memory only as it needs it. */
const CACHE_KIB = 131_072;

/**
 * Unassigns the members of stale clusters whose signature still holds. The others were diagnosed under older rules, with a
 * signature that those read again no longer get, so they stay with their cluster's id.
 */
const UNASSIGN = `WITH reread AS MATERIALIZED (SELECT DISTINCT rules_version, nullif(former, signature) AS vacated
    FROM ${REREAD})
  UPDATE observations AS o SET unassigned = 1 WHERE cluster IN ${STALE} AND NOT stopped AND (
    rules_version IN (SELECT rules_version FROM reread)
    OR (signature NOT IN (SELECT vacated FROM reread WHERE vacated IS NOT NULL)
      AND cluster = (SELECT cluster FROM signatures WHERE id = o.signature)))`;

const UNASSIGNED = `SELECT json_group_array(json_object('type', type, 'signature', s.id, 'cause', s.cause, 'program', s.program,
    'subject', s.subject, 'nature', s.nature, 'origin', origin, 'placed', s.cluster, 'size', size, 'firstSeen', at))
  FROM (SELECT o.type, o.signature, o.cluster AS origin, count(*) AS size, min(${OBSERVED_AT}) AS at FROM ${OBSERVED}
    WHERE o.unassigned = 1 AND o.stopped = 0 GROUP BY o.signature, o.cluster) own
  CROSS JOIN signatures s ON s.id = own.signature`;

const SAVE_CLUSTERS = `INSERT INTO clusters (id, signature, first_seen, ignored, parent)
  SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4 FROM json_each(?) WHERE true
  ON CONFLICT (id) DO UPDATE SET signature = excluded.signature, first_seen = excluded.first_seen,
    ignored = excluded.ignored, parent = coalesce(excluded.parent, parent), successor = NULL`;

/** A guard names the id that its cluster had when it was made, which a new store may never have seen. */
const PLACE_STOPPED_CALLS = `
  INSERT INTO clusters (id, signature, first_seen)
    SELECT o.signature, o.signature, min(${OBSERVED_AT})
    FROM ${OBSERVED} JOIN signatures s ON s.id = o.signature
    WHERE o.unassigned = 1 AND o.stopped = 1 AND s.cluster IS NULL GROUP BY o.signature ON CONFLICT DO NOTHING;
  UPDATE observations AS o SET unassigned = 0, former = NULL, cluster = coalesce(
      (SELECT coalesce(successor, id) FROM clusters WHERE id = o.signature),
      (SELECT cluster FROM signatures WHERE id = o.signature))
    WHERE unassigned = 1 AND stopped = 1`;

/** The steps of putting unassigned observations into clusters. Call all but `isDue` inside `transaction`. */
export class Grouping {
  constructor(private readonly db: Database) {}

  get isDue(): boolean {
    return this.db.has(`SELECT 1 WHERE EXISTS (SELECT 1 FROM observations WHERE unassigned = 1) OR EXISTS ${STALE}`);
  }

  transaction(work: () => void): void {
    const usual = this.db.get<{ cache_size: number }>("PRAGMA cache_size")?.cache_size;
    this.db.exec(`PRAGMA cache_size = -${CACHE_KIB}`);
    try {
      this.db.transaction(work);
    } finally {
      this.db.exec(`PRAGMA cache_size = ${usual}`);
    }
  }

  /** Unassigns the members of each cluster that an observation may be leaving, and gives all that is then unassigned. */
  unassignStale(): SignatureGroup[] {
    const { db } = this;
    db.run(`UPDATE clusters SET stale = 1 WHERE id IN (SELECT cluster FROM ${REREAD})`);
    db.run(UNASSIGN);
    db.run(`UPDATE signatures SET cluster = NULL WHERE cluster IN ${STALE}`);
    return db.json(UNASSIGNED);
  }

  /** Those of these similarity keys that a placed signature has, each with its cluster. */
  clustersByKey(keys: readonly number[]): [key: number, cluster: string][] {
    // A first harvest brings the most keys, and has none to look them up among.
    if (!this.db.has("SELECT 1 FROM signature_keys LIMIT 1")) return [];
    const sql = `SELECT json_group_array(json_array(k.key, s.cluster)) FROM json_each(?) wanted
      CROSS JOIN signature_keys k ON k.key = wanted.value CROSS JOIN signatures s ON s.id = k.signature
      WHERE s.cluster IS NOT NULL`;
    return chunksOf(keys, KEYS_PER_STATEMENT).flatMap((chunk) =>
      this.db.json<[number, string][]>(sql, JSON.stringify(chunk)),
    );
  }

  /** Sorted keys go in several times faster. */
  saveKeys(keys: readonly number[], signatureOf: (key: number) => string): void {
    const sql = "INSERT OR REPLACE INTO signature_keys SELECT CAST(key AS INTEGER), value FROM json_each(?)";
    for (const chunk of chunksOf(keys, KEYS_PER_STATEMENT))
      this.db.run(sql, `{${chunk.map((key) => `"${key}":"${signatureOf(key)}"`)}}`);
  }

  known(ids: readonly string[]): Map<string, KnownCluster> {
    const sql = `SELECT json_group_array(json_object('id', id, 'lead', signature, 'firstSeen', first_seen,
        'successor', successor, 'ignored', json(iif(ignored, 'true', 'false')),
        'hasSignatures', json(iif(EXISTS (SELECT 1 FROM signatures WHERE cluster = k.id), 'true', 'false'))))
      FROM clusters k WHERE id IN ${LISTED}`;
    return new Map(this.db.json<KnownCluster[]>(sql, JSON.stringify(ids)).map((each) => [each.id, each]));
  }

  /** How many observations in a cluster are not unassigned. */
  countAssigned(cluster: string): number {
    return this.db.json("SELECT json_quote(count(*)) FROM observations WHERE cluster = ? AND unassigned = 0", cluster);
  }

  /** The signatures that these calls of a cluster have now. */
  listSignatures(cluster: string, calls: readonly string[]): string[] {
    const sql = `SELECT json_group_array(signature) FROM observations WHERE cluster = ?2 AND call IN ${LISTED}`;
    return this.db.json(sql, JSON.stringify(calls), cluster);
  }

  place(placements: readonly Placement[]): void {
    const { db } = this;
    const clusters = placements.map((each) => [each.id, each.lead, each.firstSeen, each.ignored, each.parent]);
    db.run(SAVE_CLUSTERS, JSON.stringify(clusters));
    const homes = placements.flatMap(({ id, signatures }) => signatures.map((signature) => `"${signature}":"${id}"`));
    db.run(
      "UPDATE signatures SET cluster = home.value FROM json_each(?) home WHERE signatures.id = home.key",
      `{${homes.sort()}}`,
    );
    for (const placement of placements) if (placement.parent !== null) this.splitOff(placement);
    for (const { id, absorbed } of placements) if (absorbed.length > 0) this.absorb(id, absorbed);
    db.exec(PLACE_STOPPED_CALLS);
    db.run(`UPDATE observations AS o SET cluster = (SELECT cluster FROM signatures WHERE id = o.signature),
      unassigned = 0, former = NULL WHERE unassigned = 1`);
    db.run("UPDATE clusters SET stale = 0 WHERE stale = 1");
  }

  /** A cluster that gets its old id back also gets the members that stayed with that id. */
  private splitOff({ id, parent, fixes }: Placement): void {
    this.db.run("UPDATE observations SET cluster = ?1 WHERE cluster = ?2 AND signature = ?1", id, parent);
    for (const fix of fixes) this.db.run("INSERT OR IGNORE INTO shared_fixes VALUES (?, ?)", fix, id);
  }

  private absorb(id: string, absorbed: readonly string[]): void {
    for (const sql of [
      `UPDATE clusters SET successor = ?2 WHERE successor IN ${LISTED}`,
      `UPDATE clusters SET successor = ?2, signature = NULL WHERE id IN ${LISTED}`,
      `UPDATE signatures SET cluster = ?2 WHERE cluster IN ${LISTED}`,
      `UPDATE observations SET cluster = ?2 WHERE cluster IN ${LISTED}`,
    ])
      this.db.run(sql, JSON.stringify(absorbed), id);
  }
}
