import type { RunJob, RunResult } from "../../core/model/run.js";
import type { DollarBudget } from "./dollar-budget.js";

/** Where jobs run: a local pool, or a queue with workers behind it. Results may come back in any order. */
export interface RunBackend {
  /** How many jobs are worth giving it at once. */
  readonly concurrency: number;
  /** Throws only what would make every job fail. A job that was aborted comes back as `crashed`. */
  run(job: RunJob, signal: AbortSignal, dollars?: DollarBudget | null): Promise<RunResult>;
  close(): Promise<void>;
}
