import type { Aftermath, Call, Failure } from "../model/call.js";
import type { Occurrence, PlacedCall } from "../model/cluster.js";
import type { Signature } from "../model/signature.js";
import {
  type CallRow,
  callFromRow,
  type OccurrenceRow,
  occurrenceFromRow,
  SELECT_CALLS,
  SELECT_OCCURRENCES,
} from "./call-rows.js";
import type { Database } from "./database.js";
import { parametersOf, type Selection, selected } from "./selection.js";

/** What one client's part of the store holds. */
export interface Tally {
  readonly agent: string;
  readonly sessions: number;
  readonly calls: number;
  readonly failed: number;
}

export class Calls {
  constructor(private readonly db: Database) {}

  /** A call that is already stored keeps its place, and a copy with no result never replaces one that has a result. */
  save(call: Call): void {
    const { agent, id, failure } = call;
    const changed = this.db.run(
      `INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (agent, id) DO UPDATE SET
         kind = excluded.kind, input = excluded.input, verbatim = excluded.verbatim, ended_at = excluded.ended_at,
         status = excluded.status, excuse = excluded.excuse, exit_code = excluded.exit_code, output = excluded.output
       WHERE excluded.status != 'unknown'`,
      ...[
        agent,
        id,
        call.clientId === id ? null : call.clientId,
        call.episode,
        call.position,
        call.reply,
        call.tool,
        call.kind,
        call.input,
        call.verbatim,
      ],
      ...[call.directory, call.startedAt, call.endedAt, call.status, call.excuse, call.exitCode, call.output],
    );
    if (changed === 0) return;
    if (failure) this.saveFailure(call, failure);
    else this.db.run("DELETE FROM failures WHERE agent = ? AND call = ?", agent, id);
  }

  private saveFailure({ agent, id }: Call, { cluster, diagnosis, message, culprit, hidden, stopped }: Failure): void {
    const { cause, program, subject } = diagnosis.signature;
    // A stopped call knows only its cluster's id, so it must not overwrite what the real failures said.
    this.db.run(
      `INSERT INTO clusters VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (id) DO UPDATE SET
         cause = ?2, program = ?3, subject = ?4, class = ?5, nature = ?6, title = ?7 WHERE NOT ?8`,
      ...[cluster, cause, program, subject, diagnosis.class, diagnosis.nature, diagnosis.title, stopped],
    );
    this.db.run(
      `INSERT INTO failures (agent, call, cluster, message, culprit, hidden, stopped) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
       ON CONFLICT (agent, call) DO UPDATE SET cluster = ?3, message = ?4, culprit = ?5, hidden = ?6, stopped = ?7`,
      ...[agent, id, cluster, message, culprit, hidden, stopped],
    );
  }

  saveAftermath(agent: string, call: string, { recovery, detour }: Aftermath): void {
    this.db.run(
      `UPDATE failures SET recovery = ?, detour_calls = ?, detour_seconds = ?, detour_tokens = ?
       WHERE agent = ? AND call = ?`,
      recovery && JSON.stringify(recovery),
      ...[detour.calls, detour.seconds, detour.tokens, agent, call],
    );
  }

  ofEpisode(episode: string, limit = -1): PlacedCall[] {
    const sql = `${SELECT_CALLS} WHERE c.episode = ? ORDER BY c.position, c.started_at LIMIT ?`;
    return this.db.all<CallRow>(sql, episode, limit).map(callFromRow);
  }

  *select(selection: Selection, kind: Call["kind"] | null = null): Iterable<PlacedCall> {
    const sql = `${SELECT_CALLS} WHERE ${selected("c.started_at")} AND (?4 IS NULL OR c.kind = ?4)
      ORDER BY e.started_at, e.id, c.position`;
    for (const row of this.db.iterate<CallRow>(sql, ...parametersOf(selection), kind)) yield callFromRow(row);
  }

  /** Failed calls, cluster by cluster, oldest first within each. */
  *occurrences(selection: Selection, cluster: string | null = null): Iterable<Occurrence> {
    const sql = `${SELECT_OCCURRENCES} WHERE ${selected("c.started_at")} AND ${cluster ? "f.cluster = ?4" : "?4 IS NULL"}
      ORDER BY f.cluster, c.started_at, c.position`;
    for (const row of this.db.iterate<OccurrenceRow>(sql, ...parametersOf(selection), cluster)) {
      yield occurrenceFromRow(row);
    }
  }

  clusterSignatures(): (Signature & { id: string })[] {
    return this.db.all("SELECT id, cause, program, subject FROM clusters");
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
