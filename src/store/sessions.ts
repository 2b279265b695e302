import type { Database } from "./database.js";

/** A session that made a tool call, with its subagents. */
export interface SessionSpan {
  readonly agent: string;
  readonly session: string;
  readonly startedAt: number;
  /** Those that it made calls in. */
  readonly projects: readonly (string | null)[];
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
