import type { Machine } from "../../core/model/machine.js";
import type { Rule } from "../../core/model/rule.js";
import type { Crash, RunCall, RunJob, Usage } from "../../core/model/run.js";
import type { Funds } from "./funds.js";
import type { Stage } from "./sandbox-workspace.js";

export interface DriverContext {
  readonly job: RunJob;
  /** The task's workspace in its sandbox, with the delivery's files in place and the steps of `job.after` taken. */
  readonly stage: Stage;
  /** Gives the key for trials, and the clients' programs. */
  readonly machine: Machine;
  /** The user's own labelling rules. */
  readonly rules: readonly Rule[];
  /** Null if there is no limit in dollars. */
  readonly funds: Funds | null;
  /** Evenly spread from 0 to 1, and the same whenever this job is run. */
  random(): number;
  readonly signal: AbortSignal;
}

export type Attempt = { readonly tokens: Usage["tokens"]; readonly usd: Usage["usd"] } & (
  | {
      readonly status: "finished" | "cut_off";
      /** Without those of `job.after`. */
      readonly calls: readonly RunCall[];
      readonly seen: readonly string[];
      readonly guarded: boolean;
    }
  | Crash
);

/**
 * Lets one kind of agent work on the stage. The check is no business of a driver. It throws a `FlywheelError` for what
 * would make every run fail, such as a missing key or program, and that ends the experiment.
 */
export type Driver = (context: DriverContext) => Promise<Attempt>;
