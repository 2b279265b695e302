import type { Call } from "../../../core/model/call.js";
import type { PlacedCall } from "../../../core/model/cluster.js";
import type { Database } from "../database.js";
import { CALL, IS_FAILURE_OF_CALL, PLACED_CALL } from "./call-rows.js";
import { parametersOf, type Selection, selected } from "./selection.js";

/** What one client's part of the store holds. */
export interface Tally {
  readonly agent: string;
  readonly sessions: number;
  readonly calls: number;
  readonly failed: number;
}

/** A call, as far as it shows what an agent was doing. */
export type Neighbour = Pick<Call, "id" | "position" | "tool" | "kind" | "input" | "status">;

const NEIGHBOUR = "id, position, tool, kind, input, status";

const CALLS_OF_EPISODE = `SELECT json_group_array(${CALL})
  FROM (SELECT * FROM calls WHERE episode = ? ORDER BY position, started_at LIMIT ?) c`;

export class Calls {
  constructor(private readonly db: Database) {}

  /** Only a store that is being repaired has any. */
  failedWithoutLabel(): Call[] {
    const sql = `SELECT json_group_array(${CALL}) FROM calls c
      WHERE status = 'failed' AND NOT EXISTS (SELECT 1 FROM observations o WHERE ${IS_FAILURE_OF_CALL})`;
    return this.db.json(sql);
  }

  ofEpisode(episode: string, limit = -1): Call[] {
    return this.db.json(CALLS_OF_EPISODE, episode, limit);
  }

  *select(selection: Selection, kind: Call["kind"] | null = null): Iterable<PlacedCall> {
    const sql = `SELECT ${PLACED_CALL} AS json FROM calls c JOIN episodes e ON e.id = c.episode
      WHERE ${selected("c.started_at")} AND (?4 IS NULL OR c.kind = ?4)
      ORDER BY e.started_at, e.id, c.position, c.started_at`;
    for (const { json } of this.db.iterate<{ json: string }>(sql, ...parametersOf(selection), kind))
      yield JSON.parse(json);
  }

  /** The recorded shell of a call, with the output and the client from which it can otherwise be inferred. */
  howRun(id: string): (Pick<Call, "shell" | "output"> & { agent: string }) | undefined {
    return this.db.get("SELECT agent, shell, output FROM calls WHERE id = ? AND kind = 'shell' LIMIT 1", id);
  }

  failedIds(episodes: readonly string[]): string[] {
    const sql = `SELECT json_group_array(id) FROM calls
      WHERE status = 'failed' AND episode IN (SELECT value FROM json_each(?))`;
    return this.db.json(sql, JSON.stringify(episodes));
  }

  /** The model behind each failed call whose transcript names one, by the call's client and id. */
  modelsOfFailures(): Map<string, string> {
    const sql = `SELECT json_group_array(json_array(c.agent || ' ' || c.id, r.model))
      FROM observations o CROSS JOIN calls c ON ${IS_FAILURE_OF_CALL}
      JOIN replies r ON r.agent = c.agent AND r.id = c.reply WHERE r.model IS NOT NULL`;
    return new Map(this.db.json<[string, string][]>(sql));
  }

  /** A call with some of those before and after it in its episode, in order. */
  around({ episode, position }: Call, before: number, after: number): Neighbour[] {
    const sql = `SELECT * FROM (SELECT ${NEIGHBOUR} FROM calls WHERE episode = ?1 AND position < ?2 ORDER BY position DESC LIMIT ?3)
       UNION ALL
       SELECT * FROM (SELECT ${NEIGHBOUR} FROM calls WHERE episode = ?1 AND position >= ?2 ORDER BY position LIMIT ?4 + 1)
       ORDER BY position`;
    return this.db.all(sql, episode, position, before, after);
  }

  tally(selection: Selection): Tally[] {
    return this.db.all(
      `SELECT e.agent, count(DISTINCT e.session) AS sessions, count(c.id) AS calls,
         count(c.id) FILTER (WHERE c.status = 'failed') AS failed
       FROM episodes e LEFT JOIN calls c ON c.episode = e.id
       WHERE ${selected("coalesce(c.started_at, e.started_at)")} GROUP BY e.agent ORDER BY sessions DESC, e.agent`,
      ...parametersOf(selection),
    );
  }
}
