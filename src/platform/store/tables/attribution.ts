import type { Database } from "../database.js";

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

/** Which session and which project the episodes belong to. */
export class Attribution {
  constructor(private readonly db: Database) {}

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
