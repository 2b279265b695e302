import type { Tokens } from "../../../core/model/episode.js";
import { resolveId } from "../../../core/model/ids.js";
import type { Trial } from "../../../core/model/trial.js";
import type { Database } from "../database.js";
import { currentCluster } from "./clusters.js";
import { toRedactedJson } from "./runs.js";

const LEADS_TO = `coalesce(${currentCluster("trials.cluster")}, cluster)`;

export class StoredTrials {
  constructor(private readonly db: Database) {}

  /** An agent's command or address may hold a secret. */
  save(trial: Trial): void {
    const sql = "INSERT INTO trials (id, cluster, content) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET content = ?3";
    this.db.run(sql, trial.id, trial.cluster, toRedactedJson(trial));
  }

  find(id: string): Trial | null {
    return this.where("id = ?", id)[0] ?? null;
  }

  /** By its id, or the start of it. */
  named(reference: string): Trial {
    const ids = this.db.json<string[]>("SELECT json_group_array(id) FROM trials");
    return this.find(resolveId(reference, ids, "trial", "Run `flywheel trials` to list them.")) as Trial;
  }

  /** Newest first. A cluster's trials include those of the clusters that were merged into it. */
  list(cluster: string | null = null): Trial[] {
    return this.where(`?1 IS NULL OR ${LEADS_TO} = ${currentCluster("?1")}`, cluster);
  }

  /** What the replies of these episodes used, model by model. */
  recordedUsage(episodes: readonly string[]): (Tokens & { model: string | null })[] {
    return this.db.all(
      `SELECT model, sum(input_tokens) AS input, sum(cached_tokens) AS cached, sum(output_tokens) AS output
       FROM replies WHERE episode IN (SELECT value FROM json_each(?)) GROUP BY model`,
      JSON.stringify(episodes),
    );
  }

  /** The trials that were made from an episode, a fix or a cluster that has been erased. */
  orphans(): Trial[] {
    return this.where(`cluster NOT IN (SELECT id FROM clusters)
      OR (content ->> 'fix' NOTNULL AND content ->> 'fix' NOT IN (SELECT id FROM fixes))
      OR EXISTS (SELECT 1 FROM json_each(trials.content, '$.tasks') task
        WHERE task.value ->> 'episode' NOTNULL AND task.value ->> 'episode' NOT IN (SELECT id FROM episodes))`);
  }

  erase(ids: readonly string[]): void {
    this.db.run("DELETE FROM trials WHERE id IN (SELECT value FROM json_each(?))", JSON.stringify(ids));
  }

  private where(condition: string, ...parameters: (string | null)[]): Trial[] {
    const sql = `SELECT json_set(content, '$.cluster', ${LEADS_TO}) AS content FROM trials
      WHERE ${condition} ORDER BY seq DESC`;
    return this.db.contents(sql, ...parameters);
  }
}
