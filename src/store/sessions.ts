import type { Database } from "./database.js";

/** A session that made a tool call, with its subagents. */
export interface SessionSpan {
  readonly agent: string;
  readonly session: string;
  readonly startedAt: number;
  /** Those that it made calls in. */
  readonly projects: readonly (string | null)[];
}

/** Calls of these kinds or tools, and commands that hold one of these programs' names. */
export interface CallLikeness {
  readonly kinds: readonly string[];
  readonly tools: readonly string[];
  readonly programs: readonly string[];
}

export interface SessionCall extends Pick<SessionSpan, "agent" | "session"> {
  readonly project: string | null;
  /** Null for a call that was found by its kind or tool. */
  readonly command: string | null;
}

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

  /** Each such call that ran, once for its session. */
  callsLike({ kinds, tools, programs }: CallLikeness): Iterable<SessionCall> {
    const isOfTool = "(c.kind IN (SELECT value FROM json_each(?1)) OR c.tool IN (SELECT value FROM json_each(?2)))";
    const sql = `SELECT DISTINCT e.agent, e.session, e.project, iif(${isOfTool}, NULL, c.input) AS command
      FROM calls c JOIN episodes e ON e.id = c.episode WHERE c.status IN ('ok', 'failed') AND (${isOfTool}
        OR (c.kind = 'shell' AND EXISTS (SELECT 1 FROM json_each(?3) WHERE instr(c.input, value))))`;
    return this.db.iterate(sql, ...[kinds, tools, programs].map((list) => JSON.stringify(list)));
  }

  /** When each of a client's sessions last ran a shell command. */
  lastCommands(agent: string): { session: string; at: number }[] {
    const sql = `SELECT e.session, max(c.started_at) AS at FROM calls c JOIN episodes e ON e.id = c.episode
      WHERE c.agent = ? AND c.kind = 'shell' AND (c.status = 'ok' OR c.exit_code IS NOT NULL) GROUP BY e.session`;
    return this.db.all(sql, agent);
  }

  /** When a guard last stopped a call in this client. */
  lastStop(agent: string): number | null {
    const sql = `SELECT json_quote(max(c.started_at)) FROM failures f JOIN calls c ON c.agent = f.agent AND c.id = f.call
      WHERE f.agent = ? AND f.stopped`;
    return this.db.json(sql, agent);
  }
}
