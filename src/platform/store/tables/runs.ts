import { hashValue } from "../../../core/model/hash.js";
import { resolveId } from "../../../core/model/ids.js";
import type { Run } from "../../../core/model/run.js";
import { redact } from "../../../core/redact/redact.js";
import type { Database } from "../database.js";

interface Row {
  readonly id: string;
  readonly job: string;
  readonly task: string;
  readonly delivery: string;
  readonly result: string;
  readonly ended_at: number;
}

const SELECT = `SELECT id, job, t.content AS task, d.content AS delivery, result, ended_at
  FROM runs JOIN run_parts t ON t.hash = task JOIN run_parts d ON d.hash = delivery`;

function fromRow({ id, job, task, delivery, result, ended_at }: Row): Run {
  const whole = { ...JSON.parse(job), task: JSON.parse(task), delivery: JSON.parse(delivery) };
  return { id, job: whole, result: JSON.parse(result), endedAt: ended_at };
}

export function toRedactedJson(value: unknown): string {
  return JSON.stringify(value, (_key, part) => (typeof part === "string" ? redact(part) : part));
}

/** The runs of agents that Flywheel itself started. They are kept apart, so that no cluster or trend counts them. */
export class StoredRuns {
  constructor(private readonly db: Database) {}

  /** Only a crash is ever replaced, so a result counts once. A task's history is not kept. */
  save({ id, job: { task, delivery, ...job }, result, endedAt }: Run): void {
    this.db.transaction(() => {
      const parts = [this.savePart({ ...task, history: undefined }), this.savePart(delivery)];
      const row = [id, job.experiment, ...parts, toRedactedJson(job), toRedactedJson(result), endedAt];
      this.db.run(
        `INSERT INTO runs (id, experiment, task, delivery, job, result, ended_at) VALUES (?, ?, ?, ?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET result = excluded.result, ended_at = excluded.ended_at
           WHERE result ->> 'status' = 'crashed'`,
        ...row,
      );
    });
  }

  find(id: string): Run | null {
    const row = this.db.get<Row>(`${SELECT} WHERE id = ?`, id);
    return row ? fromRow(row) : null;
  }

  /** By its id, or the start of it. */
  named(reference: string): Run {
    const ids = this.db.json<string[]>("SELECT json_group_array(id) FROM runs");
    return this.find(resolveId(reference, ids, "run", "Run `flywheel runs` to list them.")) as Run;
  }

  /** In the order that they ended. Of every experiment, if none is named. */
  of(experiment: string | null = null): Run[] {
    return this.db.all<Row>(`${SELECT} WHERE ?1 IS NULL OR experiment = ?1 ORDER BY seq`, experiment).map(fromRow);
  }

  erase(experiments: readonly string[]): void {
    this.db.run("DELETE FROM runs WHERE experiment IN (SELECT value FROM json_each(?))", JSON.stringify(experiments));
    this.db.run("DELETE FROM run_parts WHERE hash NOT IN (SELECT task FROM runs UNION SELECT delivery FROM runs)");
  }

  private savePart(part: object): string {
    const hash = hashValue(part);
    const isKnown = this.db.has("SELECT 1 FROM run_parts WHERE hash = ?", hash);
    if (!isKnown) this.db.run("INSERT INTO run_parts VALUES (?, ?)", hash, toRedactedJson(part));
    return hash;
  }
}
