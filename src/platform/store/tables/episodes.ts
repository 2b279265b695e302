import { distinct } from "../../../core/model/collections.js";
import {
  GOLD_SOURCES,
  type GoldSource,
  goldSourceOf,
  type LabelledEpisode,
  type Outcome,
  type Tokens,
} from "../../../core/model/episode.js";
import type { Database } from "../database.js";
import { EVERYTHING, parametersOf, type Selection, selected } from "./selection.js";

type Row = Omit<LabelledEpisode, "interrupted" | "evidence"> & { interrupted: number; evidence: string };

/** Also ends the search where a damaged file makes two subagents each other's parent. */
const MAX_NESTING = 8;

const SELECT = `SELECT id, agent, session, subagent, previous, project, branch, prompt, started_at AS startedAt,
  interrupted, label, tier, method, evidence FROM episodes e`;

export const SHOW_WINNING_GOLD = `UPDATE episodes SET tier = 'gold', label = g.label, method = g.method, evidence = g.evidence
  FROM (SELECT * FROM gold_labels WHERE episode = ?1 ORDER BY instr('${GOLD_SOURCES}', source) LIMIT 1) g WHERE id = ?1`;

export const SHOW_NO_LABEL = `UPDATE episodes
  SET label = 'unknown', tier = 'unknown', method = 'unlabelled', evidence = '[]', stale = 1 WHERE id = ?`;

function fromRow(row: Row): LabelledEpisode {
  return { ...row, interrupted: row.interrupted === 1, evidence: JSON.parse(row.evidence) };
}

export class Episodes {
  constructor(private readonly db: Database) {}

  /** Asks for these to be labelled again, with the episodes before them, whose recoveries they may hold. */
  markStale(ids: readonly string[]): void {
    this.db.run(
      `UPDATE episodes SET stale = 1 WHERE id IN (
         SELECT value FROM json_each(?1)
         UNION SELECT previous FROM episodes WHERE id IN (SELECT value FROM json_each(?1)))`,
      JSON.stringify(ids),
    );
  }

  markAllStale(): void {
    this.db.run("UPDATE episodes SET stale = 1");
  }

  /** Gives the subagents' episodes of these sessions the session and the project of their top-level parent. */
  adoptSubagents(names: readonly string[]): void {
    this.joinParentProjects([...names, ...this.liftNestedSubagents(names)]);
  }

  /** A subagent's own subagent may name only its parent. Gives the sessions that such episodes were moved to. */
  private liftNestedSubagents(names: readonly string[], roundsLeft = MAX_NESTING): string[] {
    const parentSession = `(SELECT session FROM episodes p
      WHERE p.subagent = e.session AND p.agent = e.agent AND p.session != p.subagent LIMIT 1)`;
    const lifted = this.db.all<{ session: string }>(
      `UPDATE episodes AS e SET session = ${parentSession}, stale = 1
       WHERE subagent IS NOT NULL AND session IN (SELECT value FROM json_each(?)) AND ${parentSession} IS NOT NULL
       RETURNING session`,
      JSON.stringify(names),
    );
    const sessions = distinct(lifted.map(({ session }) => session));
    return sessions.length === 0 || roundsLeft === 0
      ? sessions
      : [...sessions, ...this.liftNestedSubagents(sessions, roundsLeft - 1)];
  }

  /** A subagent may start in a sub-folder or a scratch worktree, but it works for its parent's project. */
  private joinParentProjects(sessions: readonly string[]): void {
    const parentProject = `(SELECT project FROM episodes p
      WHERE p.session = e.session AND p.agent = e.agent AND p.subagent IS NULL ORDER BY started_at LIMIT 1)`;
    this.db.run(
      `UPDATE episodes AS e SET project = ${parentProject}, stale = 1
       WHERE subagent IS NOT NULL AND session IN (SELECT value FROM json_each(?))
         AND coalesce(${parentProject}, project) IS NOT project`,
      JSON.stringify(sessions),
    );
  }

  stale(limit: number): LabelledEpisode[] {
    return this.db.all<Row>(`${SELECT} WHERE stale = 1 LIMIT ?`, limit).map(fromRow);
  }

  after(id: string): LabelledEpisode | null {
    const row = this.db.get<Row>(`${SELECT} WHERE previous = ? ORDER BY started_at, id LIMIT 1`, id);
    return row ? fromRow(row) : null;
  }

  find(id: string): LabelledEpisode | null {
    const row = this.db.get<Row>(`${SELECT} WHERE id = ?`, id);
    return row ? fromRow(row) : null;
  }

  /** The episodes of these sessions, and any other that made a call in one of the `directories`. */
  ofSessions(sessions: readonly string[], directories: readonly string[] = []): LabelledEpisode[] {
    const own = `${SELECT} WHERE session IN (SELECT value FROM json_each(?))`;
    if (directories.length === 0) return this.db.all<Row>(own, JSON.stringify(sessions)).map(fromRow);
    const sql = `${own} OR id IN (SELECT episode FROM calls WHERE directory IN (SELECT value FROM json_each(?)))`;
    return this.db.all<Row>(sql, JSON.stringify(sessions), JSON.stringify(directories)).map(fromRow);
  }

  /** Each directory that a call was made in. */
  directories(): string[] {
    return this.db.json("SELECT json_group_array(DISTINCT directory) FROM calls WHERE directory IS NOT NULL");
  }

  /** Takes in a gold label from an import, or from an imported copy of the episode. It never replaces a person's. */
  setGoldLabel(id: string, outcome: Outcome): void {
    const isPersons = ({ method }: Outcome): boolean => goldSourceOf(method) === "person";
    const known = this.find(id);
    if (known && !(isPersons(outcome) && isPersons(known))) this.saveGold(id, outcome);
  }

  /** Replaces what the same source said before. Each source's label is kept, and the episode shows the one that wins. */
  saveGold(id: string, { label, method, evidence }: Outcome): void {
    this.db.transaction(() => {
      const sql = "INSERT OR REPLACE INTO gold_labels SELECT id, ?, ?, ?, ? FROM episodes WHERE id = ?";
      this.db.run(sql, goldSourceOf(method), label, method, JSON.stringify(evidence), id);
      this.db.run(SHOW_WINNING_GOLD, id);
    });
  }

  /** Says whether the source had labelled it. An episode that is left with no gold becomes stale. */
  withdrawGold(id: string, source: GoldSource): boolean {
    return this.db.transaction(() => {
      if (this.db.run("DELETE FROM gold_labels WHERE episode = ? AND source = ?", id, source) === 0) return false;
      if (this.db.run(SHOW_WINNING_GOLD, id) === 0) this.db.run(SHOW_NO_LABEL, id);
      return true;
    });
  }

  /** A gold label stays, whatever the transcript suggests. */
  relabel(id: string, { label, tier, method, evidence }: Outcome): void {
    const sql = "UPDATE episodes SET label = ?, tier = ?, method = ?, evidence = ? WHERE id = ? AND tier != 'gold'";
    this.db.run(sql, label, tier, method, JSON.stringify(evidence), id);
    this.db.run("UPDATE episodes SET stale = 0 WHERE id = ?", id);
  }

  /** The input and output tokens of these replies, without cache reads. */
  replyTokens(agent: string, replies: readonly string[]): Map<string, number> {
    const sql = `SELECT json_group_array(json_array(id, input_tokens + output_tokens)) FROM replies
      WHERE agent = ? AND id IN (SELECT value FROM json_each(?))`;
    return new Map(this.db.json<[string, number][]>(sql, agent, JSON.stringify(replies)));
  }

  /** What each episode's replies used. */
  tokens(): Map<string, Tokens> {
    const rows = this.db.all<Tokens & { episode: string }>(
      `SELECT episode, sum(input_tokens) AS input, sum(cached_tokens) AS cached, sum(output_tokens) AS output
       FROM replies GROUP BY episode`,
    );
    return new Map(rows.map(({ episode, ...tokens }) => [episode, tokens]));
  }

  *select(selection: Selection): Iterable<LabelledEpisode> {
    const sql = `${SELECT} WHERE ${selected("started_at")} ORDER BY started_at, id`;
    for (const row of this.db.iterate<Row>(sql, ...parametersOf(selection))) yield fromRow(row);
  }

  /** Newest first. */
  latest(selection: Selection, limit: number): LabelledEpisode[] {
    const sql = `${SELECT} WHERE ${selected("started_at")} ORDER BY started_at DESC, id LIMIT ?4`;
    return this.db.all<Row>(sql, ...parametersOf(selection), limit).map(fromRow);
  }

  ids(): string[] {
    return this.db.json("SELECT json_group_array(id) FROM episodes");
  }

  /** The sessions of these projects, or of all. */
  sessions(projects: readonly string[] | null = null): string[] {
    const sql = `SELECT json_group_array(DISTINCT session) FROM episodes e WHERE ${selected("started_at")}`;
    return this.db.json(sql, ...parametersOf({ ...EVERYTHING, projects }));
  }

  projects(): string[] {
    return this.db.json("SELECT json_group_array(DISTINCT project) FROM episodes WHERE project IS NOT NULL");
  }
}
