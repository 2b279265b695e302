import type { Call } from "../../../core/model/call.js";
import type { Database } from "../database.js";
import { IS_FAILURE_OF_CALL } from "./call-rows.js";

/** A call, as far as it shows what an agent was doing. */
export type Neighbour = Pick<Call, "id" | "position" | "tool" | "kind" | "input" | "status">;

const NEIGHBOUR = "id, position, tool, kind, input, status";

/** What only the atlas asks of the store. */
export class AtlasQueries {
  constructor(private readonly db: Database) {}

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

  /** Changes whenever this process or another has written to the store. */
  revision(): string {
    return this.db.json("SELECT json_quote(data_version || '-' || total_changes()) FROM pragma_data_version");
  }
}
