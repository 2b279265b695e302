import { DAY_MS } from "../../../core/model/periods.js";
import type { Database } from "../database.js";
import { IS_FAILURE_OF_CALL } from "./call-rows.js";
import { parametersOf, type Selection, selected } from "./selection.js";

/** The calls of one day from one project, client and model. */
export interface DailyCalls {
  readonly day: number;
  readonly project: string | null;
  readonly client: string;
  readonly model: string | null;
  readonly calls: number;
  /** Without the failures of ignored clusters. */
  readonly friction: number;
}

export interface DailyEpisodes {
  readonly day: number;
  readonly episodes: number;
  readonly fails: number;
}

const IS_FRICTION = `c.status = 'failed' AND EXISTS (
  SELECT 1 FROM observations o JOIN clusters k ON k.id = o.cluster JOIN signatures s ON s.id = k.signature
  WHERE ${IS_FAILURE_OF_CALL} AND s.nature = 'friction' AND NOT k.ignored)`;

/** Counts over time. Days are counted from 1970, in UTC, and come oldest first. */
export class Activity {
  constructor(private readonly db: Database) {}

  dailyCalls(selection: Selection): DailyCalls[] {
    return this.db.all(
      `SELECT c.started_at / ${DAY_MS} AS day, e.project, e.agent AS client, r.model, count(*) AS calls,
         count(*) FILTER (WHERE ${IS_FRICTION}) AS friction
       FROM calls c JOIN episodes e ON e.id = c.episode LEFT JOIN replies r ON r.agent = c.agent AND r.id = c.reply
       WHERE ${selected("c.started_at")} GROUP BY 1, 2, 3, 4 ORDER BY 1`,
      ...parametersOf(selection),
    );
  }

  dailyEpisodes(selection: Selection): DailyEpisodes[] {
    return this.db.all(
      `SELECT started_at / ${DAY_MS} AS day, count(*) AS episodes, count(*) FILTER (WHERE label = 'fail') AS fails
       FROM episodes e WHERE ${selected("started_at")} GROUP BY 1 ORDER BY 1`,
      ...parametersOf(selection),
    );
  }

  newestCall(selection: Selection): number | null {
    return this.db.json(
      `SELECT json_quote(max(c.started_at)) FROM calls c JOIN episodes e ON e.id = c.episode
       WHERE ${selected("c.started_at")}`,
      ...parametersOf(selection),
    );
  }

  noteRun(command: "loop", at: number): void {
    this.db.run("INSERT OR REPLACE INTO last_runs VALUES (?, ?)", command, at);
  }

  lastRun(command: "loop"): number | null {
    return this.db.get<{ at: number }>("SELECT at FROM last_runs WHERE command = ?", command)?.at ?? null;
  }
}
