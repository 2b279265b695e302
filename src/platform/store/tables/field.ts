import type { Detour } from "../../../core/model/call.js";
import type { Arm, Enrolment, FieldEnding, StoredFieldTrial } from "../../../core/model/field.js";
import type { Database } from "../database.js";

/** What one session, with its subagents, lost to some clusters. */
export interface SessionLoss extends Detour {
  readonly session: string;
  readonly project: string | null;
  readonly startedAt: number;
  /** How many of their observations it had. */
  readonly failures: number;
}

const listIn = (parameter: string): string => `(SELECT value FROM json_each(${parameter}))`;

export class StoredFieldTrials {
  constructor(private readonly db: Database) {}

  add({ ending: _ending, notices: _notices, ...trial }: StoredFieldTrial): void {
    const sql = "INSERT INTO field_trials (id, fix, content) VALUES (?, ?, ?)";
    this.db.run(sql, trial.id, trial.fix, JSON.stringify(trial));
  }

  /** Newest first. */
  list(): StoredFieldTrial[] {
    return this.where("true");
  }

  find(id: string): StoredFieldTrial | null {
    return this.where("id = ?", id)[0] ?? null;
  }

  running(): StoredFieldTrial[] {
    return this.where("ending IS NULL");
  }

  /** The trials that are running, and any whose ending was cut short. */
  unfinished(): StoredFieldTrial[] {
    return this.where("notices IS NULL");
  }

  end(id: string, ending: FieldEnding): void {
    this.db.run("UPDATE field_trials SET ending = ? WHERE id = ?", JSON.stringify(ending), id);
  }

  finish(id: string, notices: readonly string[]): void {
    this.db.run("UPDATE field_trials SET notices = ? WHERE id = ? AND notices IS NULL", JSON.stringify(notices), id);
  }

  /** The finished trials whose notices have not been shown. Each is given to one caller only. */
  takeUntold(): StoredFieldTrial[] {
    const untold = this.where("notices IS NOT NULL AND NOT told");
    return untold.filter(({ id }) => this.markTold(id));
  }

  markTold(id: string): boolean {
    return this.db.run("UPDATE field_trials SET told = 1 WHERE id = ? AND NOT told", id) > 0;
  }

  /** In the order of enrolment. */
  enrolments(trial: string): Enrolment[] {
    return this.db.contents("SELECT content FROM field_enrolments WHERE trial = ? ORDER BY place", trial);
  }

  saveEnrolment(trial: string, enrolment: Enrolment): void {
    const sql = "INSERT OR REPLACE INTO field_enrolments VALUES (?, ?, ?)";
    this.db.run(sql, trial, enrolment.place, JSON.stringify(enrolment));
  }

  /** Every session that has been in a trial of this fix, as of the last harvest. */
  listArms(fix: string): { agent: string; session: string; arm: Arm }[] {
    const enrolments = this.where("fix = ?", fix).flatMap(({ id }) => this.enrolments(id));
    return enrolments.flatMap(({ agent, arm, sessions }) => sessions.map((session) => ({ agent, session, arm })));
  }

  /** Removes sessions' ids from a trial. An outcome that was counted stays. */
  forgetSessions(trial: string, isForgotten: (session: string) => boolean): void {
    for (const enrolment of this.enrolments(trial)) {
      const sessions = enrolment.sessions.filter((session) => !isForgotten(session));
      if (sessions.length < enrolment.sessions.length) this.saveEnrolment(trial, { ...enrolment, sessions });
    }
  }

  /** Of the `sessions` named, or of all, oldest first. A session's project is the one that it began in. */
  losses(agents: readonly string[], clusters: readonly string[], sessions: readonly string[] | null): SessionLoss[] {
    const isWanted = `e.agent IN ${listIn("?1")} AND ${sessions ? `e.session IN ${listIn("?3")}` : "?3 IS NULL"}`;
    const sql = `WITH began AS (SELECT session, project, min(started_at) AS startedAt FROM episodes e WHERE ${isWanted} GROUP BY 1),
         lost AS (
           SELECT e.session, count(*) AS failures, sum(detour_calls) AS calls, sum(detour_seconds) AS seconds,
             sum(detour_tokens) AS tokens
           FROM observations o JOIN episodes e ON e.id = o.episode
           WHERE o.cluster IN ${listIn("?2")} AND ${isWanted} GROUP BY 1)
       SELECT session, project, startedAt, coalesce(failures, 0) AS failures, coalesce(calls, 0) AS calls,
         coalesce(seconds, 0) AS seconds, coalesce(tokens, 0) AS tokens
       FROM began LEFT JOIN lost USING (session) ORDER BY startedAt, session`;
    return this.db.all(sql, JSON.stringify(agents), JSON.stringify(clusters), sessions && JSON.stringify(sessions));
  }

  private where(condition: string, ...parameters: string[]): StoredFieldTrial[] {
    const sql = `SELECT json_set(content, '$.ending', json(ending), '$.notices', json(notices)) AS content
      FROM field_trials WHERE ${condition} ORDER BY seq DESC`;
    return this.db.contents(sql, ...parameters);
  }
}
