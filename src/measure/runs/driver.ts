import type { ClientWith } from "../../clients/client.js";
import { clientsWith, programsWith } from "../../clients/registry.js";
import type { Machine } from "../../core/model/machine.js";
import type { Rule } from "../../core/model/rule.js";
import {
  type AgentWork,
  type Crash,
  type Delivery,
  type DriverName,
  OWN_DRIVER_NAMES,
  type RunJob,
  type Usage,
} from "../../core/model/run.js";
import type { DollarBudget } from "./budget.js";
import type { SandboxWorkspace } from "./sandbox-workspace.js";

export const DRIVER_NAMES: readonly DriverName[] = [...programsWith("headless"), ...OWN_DRIVER_NAMES];

export interface DriverContext {
  readonly job: RunJob;
  /** The task's workspace in its sandbox, with the delivery's files in place and the steps of `job.after` taken. */
  readonly workspace: SandboxWorkspace;
  /** Gives the key for trials, and the clients' programs. */
  readonly machine: Machine;
  /** The user's own labelling rules. */
  readonly rules: readonly Rule[];
  /** Null if there is no limit in dollars. */
  readonly dollars: DollarBudget | null;
  /** Evenly spread from 0 to 1, and the same whenever this job is run. */
  random(): number;
  readonly signal: AbortSignal;
}

export type DriverResult = Pick<Usage, "tokens" | "usd"> & (AgentWork | Crash);

/**
 * Runs one kind of agent in the workspace, and leaves the check to its caller. It throws a `FlywheelError` for what
 * would make every run fail, such as a missing key or program, and that ends the experiment.
 */
export type Driver = (context: DriverContext) => Promise<DriverResult>;

/** The client that a driver runs. Null for Flywheel's own drivers. */
export function clientOfDriver(driver: DriverName): ClientWith<"headless"> | null {
  return clientsWith("headless").find(({ program }) => program === driver) ?? null;
}

/** Whether it takes a task with a `history`, which must be in its own client's format. */
export function canResume(driver: DriverName): boolean {
  return clientOfDriver(driver)?.history !== undefined;
}

/** The file in a workspace that the driver's agent loads. */
export function instructionFileFor(driver: DriverName): string {
  return clientOfDriver(driver)?.headless.instructionFile ?? "AGENTS.md";
}

/** The delivered files as one text, for an agent that loads none by itself. */
export function contextOf({ files }: Delivery): string {
  return files.map(({ text }) => text).join("\n\n");
}
