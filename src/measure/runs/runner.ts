import type { RunJob, RunResult } from "../../core/model/run.js";
import type { Funds } from "./funds.js";

/** Where jobs run: a local pool, or a queue with workers behind it. Results may come back in any order. */
export interface Runner {
  /** How many jobs are worth giving it at once. */
  readonly concurrency: number;
  /** Throws only what would make every job fail. A job that was aborted comes back as `crashed`. */
  run(job: RunJob, signal: AbortSignal, funds?: Funds | null): Promise<RunResult>;
  close(): Promise<void>;
}
