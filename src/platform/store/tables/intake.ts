/**
 * Merges rows into the store, so that reading a transcript twice, in pieces, or along with a fork's copy ends the same.
 *
 * Say that a first harvest stored episode E, whose call `npm test` had no result yet. The second harvest reads on:
 *
 * 1. It brings that call again, now failed. The stored call keeps its place and takes the result.
 * 2. It brings the call's observation. If its signature has a cluster it goes straight in; if not, it is left unassigned
 *    for `regroup`.
 * 3. E was already here, so these rows are not all of it. It is marked stale, and is then labelled and observed again from
 *    the store (`replaceObservations`), which finds the recovery that neither piece held alone.
 *
 * Rows of episodes that are wholly new, which is most of them, need no third step.
 */

import type { NewObservation } from "../../../core/model/observation.js";
import type { Database } from "../database.js";
import type { Episodes } from "./episodes.js";
import { COLUMNS, encodeEpisodes, encodeObservations, joinRows, type Rows, type Table } from "./rows.js";

type Name = keyof typeof COLUMNS;

/** Makes the JSON in parameter 1 into the table `incoming`. Each row is parsed once, and not once for each column. */
function withIncoming(name: Name): string {
  const columns = COLUMNS[name].map((column, index) => `jsonb_extract(row, '$[${index}]') AS ${column}`);
  return `WITH parsed AS MATERIALIZED (SELECT jsonb(value) AS row FROM json_each(?)),
    incoming AS (SELECT ${columns} FROM parsed)`;
}

/** Rows of an episode that was kept out stay out with it. */
const IS_ADMITTED = "episode IN (SELECT id FROM episodes)";

function insertInto(name: "replies" | "calls"): string {
  return `${withIncoming(name)} INSERT INTO ${name} (${COLUMNS[name]})
    SELECT * FROM incoming WHERE ${IS_ADMITTED} ON CONFLICT (agent, id)`;
}

const INSERT_EPISODES = `${withIncoming("episodes")} INSERT INTO episodes (${COLUMNS.episodes}, stale)
  SELECT *, 0 FROM incoming WHERE true ON CONFLICT (id)`;

const EARLIER_HOLD = "coalesce(min(held_since, excluded.held_since), held_since, excluded.held_since)";

/** For each table, how to add the rows that are new, and how to merge those that are not. */
const STATEMENTS = {
  // An episode that a fork has copied stays with its session until the claims are weighed. Its project only ever
  // widens, from a folder to the repository that it has since been found to lie in.
  episodes: addOrMerge(
    INSERT_EPISODES,
    `prompt = iif(excluded.prompt = '', prompt, excluded.prompt),
     project = iif(instr(project, excluded.project || '/') = 1, excluded.project, coalesce(project, excluded.project)),
     session = iif(session = id, excluded.session, session),
     held_since = iif(session IN (id, excluded.session), ${EARLIER_HOLD}, held_since),
     started_at = min(started_at, excluded.started_at), interrupted = max(interrupted, excluded.interrupted)`,
  ),
  // A reply's usage is repeated on each of its records, and only the largest figure is final.
  replies: addOrMerge(
    insertInto("replies"),
    `input_tokens = max(input_tokens, excluded.input_tokens), cached_tokens = max(cached_tokens, excluded.cached_tokens),
     output_tokens = max(output_tokens, excluded.output_tokens)`,
  ),
  // A call keeps its place, and a copy with no result never replaces one that has a result.
  calls: addOrMerge(
    insertInto("calls"),
    `kind = excluded.kind, input = excluded.input, verbatim = excluded.verbatim, directory = excluded.directory,
     ended_at = excluded.ended_at, status = excluded.status, excuse = excluded.excuse, exit_code = excluded.exit_code,
     output = excluded.output, shell = coalesce(excluded.shell, shell), declined_by = excluded.declined_by
     WHERE excluded.status != 'unknown' OR status = 'unknown'`,
  ),
};

function addOrMerge(insert: string, update: string): { add: string; merge: string } {
  return { add: `${insert} DO NOTHING`, merge: `${insert} DO UPDATE SET ${update}` };
}

/** A session named after its episode is only a stand-in, and so is a subagent that its own subagent names. */
const SAVE_CLAIMS = `${withIncoming("episodes")},
  contested AS (SELECT i.id, i.session, i.project, i.held_since FROM incoming i JOIN episodes e USING (id)
    WHERE i.session != i.id AND (i.session != e.session OR i.id IN (SELECT episode FROM claims))
      AND (i.subagent IS NULL OR NOT EXISTS (SELECT 1 FROM episodes WHERE session = e.session AND subagent = i.session)))
  INSERT INTO claims
  SELECT id, session, project, held_since FROM episodes WHERE id IN (SELECT id FROM contested)
    AND id NOT IN (SELECT episode FROM claims)
  UNION ALL SELECT * FROM contested WHERE true
  ON CONFLICT DO UPDATE SET held_since = ${EARLIER_HOLD}`;

const DROP_OLD_FAILURES = `${withIncoming("calls")} DELETE FROM observations WHERE type = 'failure' AND (call, agent) IN
  (SELECT id, agent FROM incoming JOIN calls USING (agent, id) WHERE calls.status IN ('ok', 'excused'))`;

const KNOWN_EPISODES = "SELECT json_group_array(id) FROM episodes WHERE id IN (SELECT value FROM json_each(?))";

const OWNERS_OF_CALLS = `${withIncoming("calls")} SELECT json_group_array(DISTINCT episode) FROM calls
  WHERE (agent, id) IN (SELECT agent, id FROM incoming)`;

/** A stopped call knows only its cluster's id, so it must not overwrite what the real failures said. */
const SAVE_SIGNATURES = `${withIncoming("observations")} INSERT INTO signatures
  SELECT signature, cause, program, subject, class, nature, title, NULL FROM incoming
  WHERE ${IS_ADMITTED} AND NOT (stopped AND signature IN (SELECT id FROM signatures)) ORDER BY stopped DESC
  ON CONFLICT (id) DO UPDATE SET (cause, program, subject, class, nature, title) =
    (excluded.cause, excluded.program, excluded.subject, excluded.class, excluded.nature, excluded.title)`;

/** The columns of an observation that have no bearing on its cluster. */
const DETAILS = ["message", "culprit", "evidence", "detour_calls", "detour_seconds", "detour_tokens"];
const columnsOf = (table: string): string[] => DETAILS.map((column) => `${table}.${column}`);
const STARTS_AFRESH = "(excluded.stopped OR stopped OR cluster IS NULL)";
const STAYS = "(excluded.signature = signature AND excluded.cluster IS cluster)";

/**
 * An observation whose signature has a cluster goes straight into it. Any other is left unassigned. So is one that is
 * detected again and comes out differently, but it keeps its cluster for now, so that the cluster's id can follow it.
 * A fork may hold a call in another episode, so the stored call says whose it is.
 */
function saveObservationsWhere(condition: string): string {
  return `${withIncoming("observations")}
    INSERT INTO observations (episode, type, key, agent, call, signature, stopped, ${DETAILS}, rules_version, cluster, unassigned)
    SELECT coalesce((SELECT episode FROM calls WHERE agent = i.agent AND id = i.call), episode),
      type, key, agent, call, signature, stopped, ${DETAILS}, iif(type = 'failure', ?2, 0), s.cluster, s.cluster IS NULL
    FROM incoming i LEFT JOIN signatures s ON s.id = signature AND NOT stopped WHERE ${condition}
    ON CONFLICT (episode, type, key) DO UPDATE SET (${DETAILS}) = (${columnsOf("excluded")}),
      signature = excluded.signature, stopped = excluded.stopped, rules_version = excluded.rules_version,
      cluster = iif(${STARTS_AFRESH}, excluded.cluster, cluster),
      unassigned = iif(${STARTS_AFRESH}, excluded.unassigned, unassigned OR NOT ${STAYS}),
      former = iif(${STARTS_AFRESH}, NULL, coalesce(former, iif(${STAYS}, NULL, signature)))`;
}

const SAVE_OBSERVATIONS = saveObservationsWhere(IS_ADMITTED);

const IS_UNCHANGED = "(o.episode, o.type, o.key, o.signature) = (i.episode, i.type, i.key, i.signature)";
const UPDATE_UNCHANGED = `${withIncoming("observations")}
  UPDATE observations AS o SET (${DETAILS}) = (${columnsOf("i")}) FROM incoming i WHERE ${IS_UNCHANGED}`;
const SAVE_CHANGED = saveObservationsWhere(`NOT EXISTS (SELECT 1 FROM observations o WHERE ${IS_UNCHANGED})`);
const DROP_UNSEEN = `${withIncoming("observations")} DELETE FROM observations
  WHERE episode IN (SELECT value FROM json_each(?2)) AND type IN (SELECT value FROM json_each(?3))
    AND (episode, type, key) NOT IN (SELECT episode, type, key FROM incoming)`;

/** Takes rows in. Taking the same ones twice changes nothing. */
export class Intake {
  constructor(
    private readonly db: Database,
    private readonly episodes: Episodes,
  ) {}

  /**
   * The same as saving each in turn. SQLite copies every page that a statement touches, so rows go in together, unless
   * they add to an episode that is known: that would make all the others stale with it.
   */
  saveAll(all: readonly Rows[], rulesVersion: number): void {
    const ids = all.flatMap(({ episodes }) => episodes.map(({ id }) => id));
    const known = new Set(this.db.json<string[]>(KNOWN_EPISODES, JSON.stringify(ids)));
    const runs: Rows[][] = [[]];
    for (const rows of all) {
      if (rows.continued.length > 0 || rows.episodes.some(({ id }) => known.has(id))) runs.push([rows], []);
      else runs.at(-1)?.push(rows);
      for (const { id } of rows.episodes) known.add(id);
    }
    for (const run of runs) this.save(joinRows(run), rulesVersion);
  }

  /** Episodes whose labels may depend on rows that were already here are marked stale. */
  save({ episodes, continued, replies, calls, observations }: Rows, rulesVersion: number): void {
    const { db } = this;
    const encoded = encodeEpisodes(episodes);
    const episodesWereNew = this.add("episodes", encoded);
    if (!episodesWereNew) db.run(SAVE_CLAIMS, encoded.json);
    const repliesWereNew = this.add("replies", replies);
    const callsWereNew = this.add("calls", calls);
    if (observations.count > 0) {
      db.run(SAVE_SIGNATURES, observations.json);
      db.run(SAVE_OBSERVATIONS, observations.json, rulesVersion);
    }
    if (!callsWereNew) db.run(DROP_OLD_FAILURES, calls.json);

    const stale = [
      ...continued,
      ...(episodesWereNew && repliesWereNew && callsWereNew ? [] : episodes.map(({ id }) => id)),
      ...(callsWereNew ? [] : db.json<string[]>(OWNERS_OF_CALLS, calls.json)),
    ];
    if (stale.length > 0) this.episodes.markStale(stale);
  }

  /**
   * Makes `observations` all that these stored episodes have of these types. One whose signature is unchanged keeps its
   * cluster and its rules' version: a stored failure has not been diagnosed again.
   */
  replaceObservations(
    episodes: readonly string[],
    types: readonly string[],
    observations: readonly NewObservation[],
  ): void {
    const { json } = encodeObservations(observations);
    this.db.run(DROP_UNSEEN, json, JSON.stringify(episodes), JSON.stringify(types));
    this.db.run(SAVE_SIGNATURES, json);
    this.db.run(UPDATE_UNCHANGED, json);
    this.db.run(SAVE_CHANGED, json, 0);
  }

  /** Says whether every row was new. */
  private add(name: keyof typeof STATEMENTS, { count, json }: Table): boolean {
    if (count === 0 || this.db.run(STATEMENTS[name].add, json) === count) return true;
    this.db.run(STATEMENTS[name].merge, json);
    return false;
  }
}
