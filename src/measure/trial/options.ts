import { FlywheelError, requirePositive } from "../../core/model/errors.js";
import { listPriceOf } from "../../core/model/prices.js";
import { type AgentChoice, isSimulated, refuseModelForSimulation } from "../../core/model/run.js";
import type { Treatment } from "../../core/model/trial.js";
import { clientOfDriver, DRIVER_NAMES } from "../runs/driver.js";
import type { ExecutorOptions } from "../runs/executor.js";

/** Give a fix, a cluster or both. The limits hold for one call: by default 100 runs and, if it has a price, $10. */
export interface TrialOptions extends ExecutorOptions {
  readonly fix?: string;
  /** Without a fix, its newest is tried, or else the note that `propose` would derive. */
  readonly cluster?: string;
  /** By default the simulated one. */
  readonly agent?: AgentChoice;
  /** By default the fix. */
  readonly treatment?: Treatment;
  /** A suite to take the tasks from, in place of the cluster's episodes. */
  readonly suite?: string;
  /** The most pairs for each task. By default as many as a verdict takes. */
  readonly repeats?: number;
  /** Go on past a verdict until every task has been tried, for `powered` and `overfit`. */
  readonly allTasks?: boolean;
  /** For one run. By default ten minutes and 50 turns. */
  readonly timeoutMs?: number;
  readonly maxTurns?: number;
}

export type TrialSettings = TrialOptions &
  Required<Pick<TrialOptions, "agent" | "treatment" | "timeoutMs" | "maxTurns" | "maxRuns">>;

export function settingsOf(options: TrialOptions): TrialSettings {
  const { agent = { driver: "fake" }, treatment = "fix", timeoutMs = 600_000, maxTurns = 50, repeats } = options;
  const { maxRuns = 100, budgetUsd = hasPrice(agent) ? 10 : undefined } = options;
  requirePositive({ timeoutMs, maxTurns, repeats, maxRuns, budgetUsd });
  requireOneOf("driver", agent.driver, DRIVER_NAMES);
  requireOneOf("treatment", treatment, ["fix", "placebo", "nothing"]);
  refuseModelForSimulation(agent);
  return { ...options, agent, treatment, timeoutMs, maxTurns, maxRuns, budgetUsd };
}

/** Whether the model's price is known before it runs. Without that, no budget can be kept. */
export function hasPrice(agent: AgentChoice): boolean {
  if (isSimulated(agent)) return false;
  const { price, model, driver } = agent;
  return (
    price !== undefined ||
    (model === undefined ? clientOfDriver(driver)?.headless.hasPricedDefault === true : listPriceOf(model) !== null)
  );
}

function requireOneOf(what: string, name: string, names: readonly string[]): void {
  if (names.includes(name)) return;
  throw new FlywheelError("bad_input", `There is no ${what} named "${name}".`, `Use one of: ${names.join(", ")}.`);
}
