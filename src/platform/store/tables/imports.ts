import { hashValue } from "../../../core/model/hash.js";
import type { JsonObject } from "../../../core/model/json.js";
import type { Database } from "../database.js";
import type { Origin } from "./forgotten.js";

export type ImportedKind = "history" | "ledger" | "queue" | "patch" | "attestation" | "capture" | "trial";

/** A row or a file of flywheel 0.1, redacted but otherwise as it was. */
export interface ImportedRecord {
  readonly kind: ImportedKind;
  readonly content: JsonObject;
}

/** The time that an imported episode took in one session. A fork's copy gives it a second. */
export interface ImportedSpan {
  readonly episode: string;
  readonly session: string;
  readonly from: number;
  readonly to: number;
}

/** A harvested episode, with the time up to the next one or to its last call, that overlaps an imported one. */
export interface Overlap extends Omit<ImportedSpan, "session"> {
  readonly harvested: string;
  readonly startsInside: number;
}

const OVERLAPS = `WITH harvested AS MATERIALIZED (
    SELECT id, agent, session, subagent IS NULL AS is_main, started_at, max(
      started_at,
      coalesce((SELECT max(coalesce(ended_at, started_at)) FROM calls WHERE episode = h.id), 0),
      coalesce((SELECT min(started_at) - 1 FROM episodes WHERE previous = h.id), 0)) AS reached
    FROM episodes h
    WHERE session IN (SELECT session FROM imported_episodes) AND id NOT IN (SELECT episode FROM imported_episodes))
  SELECT i.episode, h.id AS harvested, h.started_at AS [from], h.reached AS [to],
    h.started_at >= i.started_at AS startsInside
  FROM harvested h JOIN imported_episodes i ON i.session = h.session JOIN episodes e ON e.id = i.episode
  WHERE e.agent = h.agent AND (e.subagent IS NULL) = h.is_main
    AND h.started_at <= i.ended_at AND h.reached >= i.started_at`;

/** What came from flywheel 0.1. */
export class Imports {
  constructor(private readonly db: Database) {}

  addSpan({ episode, session, from, to }: ImportedSpan): void {
    const sql = `INSERT INTO imported_episodes SELECT ?, id, ?, ? FROM episodes WHERE id = ?
       ON CONFLICT DO UPDATE SET ended_at = max(ended_at, excluded.ended_at)`;
    this.db.run(sql, session, from, to, episode);
  }

  overlaps(): Overlap[] {
    return this.db.has("SELECT 1 FROM imported_episodes LIMIT 1") ? this.db.all(OVERLAPS) : [];
  }

  addRecord(record: ImportedRecord, { session = null, project = null }: Origin): void {
    const sql = "INSERT OR IGNORE INTO imported_records (id, kind, session, project, content) VALUES (?, ?, ?, ?, ?)";
    this.db.run(sql, hashValue(record), record.kind, session, project, JSON.stringify(record.content));
  }

  /** In the order in which they came. */
  *records(): Iterable<ImportedRecord> {
    const sql = "SELECT kind, content FROM imported_records ORDER BY seq";
    for (const { kind, content } of this.db.iterate<{ kind: ImportedKind; content: string }>(sql))
      yield { kind, content: JSON.parse(content) };
  }

  /** The totals that flywheel 0.1 recorded. */
  history(): JsonObject[] {
    return this.db.contents("SELECT content FROM imported_records WHERE kind = 'history'");
  }

  eraseRecordsOf(isGone: (owner: Origin) => boolean): void {
    const owners = this.db.all<Required<Omit<Origin, "id">>>("SELECT DISTINCT session, project FROM imported_records");
    for (const { session, project } of owners.filter(isGone))
      this.db.run("DELETE FROM imported_records WHERE session IS ? AND project IS ?", session, project);
    const sql = "SELECT DISTINCT session FROM imported_episodes";
    for (const { session } of this.db.all<{ session: string }>(sql).filter(isGone))
      this.db.run("DELETE FROM imported_episodes WHERE session = ?", session);
  }
}
