import { distinct } from "../../../core/model/collections.js";
import type { Database } from "../database.js";

const FEW_CALLS = 5;

/** A session that made a tool call, with its subagents. */
export interface SessionSpan {
  readonly agent: string;
  readonly session: string;
  readonly startedAt: number;
  /** Those that it made calls in. */
  readonly projects: readonly (string | null)[];
}

/** Calls of these kinds or tools, and shell calls that hold every word of one of these commands. */
export interface CallLikeness {
  readonly kinds: readonly string[];
  readonly tools: readonly string[];
  readonly commands: readonly (readonly string[])[];
}

export interface SessionCall {
  readonly project: string | null;
  /** Null for a call that was found by its kind or tool. */
  readonly command: string | null;
}

/** One session's claim to an episode that a fork has copied into several. */
export interface Claim {
  readonly episode: string;
  readonly session: string;
  readonly project: string | null;
  readonly heldSince: number;
  /** The episode's. */
  readonly startedAt: number;
  readonly isOwner: boolean;
}

/** Sessions: what they ran, and which episodes and projects are theirs. */
export class Sessions {
  constructor(private readonly db: Database) {}

  /** Oldest first. */
  list(): SessionSpan[] {
    return this.db.json(`SELECT json_group_array(json_object(
        'agent', agent, 'session', session, 'startedAt', started_at, 'projects', json(projects)))
      FROM (SELECT agent, session, min(started_at) AS started_at,
          json_group_array(DISTINCT project) FILTER (WHERE has_calls) AS projects
        FROM (SELECT agent, session, project, started_at, EXISTS (SELECT 1 FROM calls WHERE episode = e.id) AS has_calls
          FROM episodes e)
        GROUP BY agent, session HAVING max(has_calls) ORDER BY 3, 2)`);
  }

  /** Such calls that ran in a session. A few come first, and again with the rest, since one is mostly enough. */
  *callsLike({ agent, session }: SessionSpan, { kinds, tools, commands }: CallLikeness): Iterable<SessionCall> {
    const values = distinct([...kinds, ...tools, ...commands.flat()]);
    const parameterOf = (value: string): string => `?${values.indexOf(value) + 4}`;
    const isOfTool = `c.kind IN (${kinds.map(parameterOf)}) OR c.tool IN (${tools.map(parameterOf)})`;
    const holds = (word: string): string => `instr(c.input, ${parameterOf(word)})`;
    const isLike = commands.map((command) => `WHEN ${command.map(holds).join(" AND ")} THEN 1`).join(" ");
    const sql = `SELECT e.project, iif(${isOfTool}, NULL, c.input) AS command
      FROM episodes e JOIN calls c ON c.episode = e.id WHERE e.agent = ?1 AND e.session = ?2 AND c.status IN ('ok', 'failed')
        AND CASE WHEN ${isOfTool} THEN 1 WHEN c.kind != 'shell' THEN 0 ${isLike} END LIMIT ?3`;
    const first = this.db.all<SessionCall>(sql, agent, session, FEW_CALLS, ...values);
    yield* first;
    if (first.length === FEW_CALLS) yield* this.db.all<SessionCall>(sql, agent, session, -1, ...values);
  }

  /** When each of a client's sessions last ran a shell command. */
  lastCommands(client: string): { session: string; at: number }[] {
    const sql = `SELECT e.session, max(c.started_at) AS at FROM calls c JOIN episodes e ON e.id = c.episode
      WHERE c.agent = ? AND c.kind = 'shell' AND (c.status = 'ok' OR c.exit_code IS NOT NULL) GROUP BY e.session`;
    return this.db.all(sql, client);
  }

  /** When a guard last stopped a call in this client. */
  lastStop(client: string): number | null {
    const sql = `SELECT json_quote(max(c.started_at)) FROM observations o JOIN calls c ON c.agent = o.agent AND c.id = o.call
      WHERE o.agent = ? AND o.stopped`;
    return this.db.json(sql, client);
  }

  claims(): Claim[] {
    const rows = this.db.all<Omit<Claim, "isOwner"> & { isOwner: number }>(
      `SELECT k.episode, k.session, k.project, coalesce(k.held_since, e.started_at) AS heldSince,
         e.started_at AS startedAt, k.session = e.session AS isOwner
       FROM claims k JOIN episodes e ON e.id = k.episode`,
    );
    return rows.map((row) => ({ ...row, isOwner: row.isOwner === 1 }));
  }

  /** For each session with a claim, when it began its first episode that no other session holds. */
  firstUnsharedTurns(): Map<string, number> {
    const sql = `SELECT json_group_array(json_array(session, at)) FROM (
      SELECT session, min(started_at) AS at FROM episodes
      WHERE session IN (SELECT session FROM claims) AND id NOT IN (SELECT episode FROM claims) AND subagent IS NULL
      GROUP BY session)`;
    return new Map(this.db.json<[string, number][]>(sql));
  }

  grant({ episode, session, project }: Claim): void {
    const sql = "UPDATE episodes SET session = ?, project = coalesce(?, project), stale = 1 WHERE id = ?";
    this.db.run(sql, session, project, episode);
  }

  dropClaimsOf(sessions: readonly string[]): void {
    this.db.run("DELETE FROM claims WHERE session IN (SELECT value FROM json_each(?))", JSON.stringify(sessions));
  }

  /** Every project, with the branches that its episodes began on. */
  branchesByProject(): Map<string, string[]> {
    const sql = `SELECT json_group_array(json_array(project, json(branches))) FROM (
      SELECT project, json_group_array(DISTINCT branch) FILTER (WHERE branch IS NOT NULL) AS branches
      FROM episodes WHERE project IS NOT NULL GROUP BY project)`;
    return new Map(this.db.json<[string, string[]][]>(sql));
  }

  moveProject(from: string, to: string): void {
    for (const table of ["episodes", "claims"])
      this.db.run(`UPDATE ${table} SET project = ? WHERE project = ?`, to, from);
  }
}
