import { FlywheelError } from "../../core/model/errors.js";
import type { Rule } from "../../core/model/rule.js";
import type { Crash } from "../../core/model/run.js";
import {
  type Check,
  type CheckResult,
  type DriverName,
  NO_TOKENS,
  type RunCall,
  type RunJob,
  type RunResult,
  runIdOf,
} from "../../core/model/run.js";
import { safeExcerpt } from "../../core/redact/excerpt.js";
import { seededRandom } from "../../core/stats/random.js";
import { exceededLimit } from "../../platform/sandbox/sandbox.js";
import type { Attempt, Driver } from "./driver.js";
import { clientDriver } from "./drivers/client.js";
import { fakeDriver } from "./drivers/fake.js";
import { openaiDriver } from "./drivers/openai.js";
import type { Funds } from "./funds.js";
import { commandToRedo, leavesTraces, obstacleToRestoring, wentOtherwise } from "./restorable.js";
import { overwriteOf, type Stage, type StageSettings, withStage } from "./sandbox-workspace.js";
import { KEPT_OUTPUT, StageFailure } from "./steps.js";

const OWN_DRIVERS: Partial<Record<DriverName, Driver>> = { fake: fakeDriver, openai: openaiDriver };

const NOT_RESTORED: Crash = {
  status: "crashed",
  cause: "not_restored",
  reason: "a step that had worked failed when it was taken again",
};

export interface RunSettings extends StageSettings {
  /** The user's own labelling rules. */
  readonly rules: readonly Rule[];
  /** What the agent's requests are paid from, if there is a limit in dollars. */
  readonly funds?: Funds | null;
}

/** Runs one job here: sets the stage, lets the agent work, and only then brings in the check. */
export function executeRun(job: RunJob, settings: RunSettings, signal: AbortSignal): Promise<RunResult> {
  const { machine, rules, funds = null } = settings;
  const { check } = job.task;
  return withStage(job, settings, signal, async (stage) => {
    const startedAt = performance.now();
    let usage: RunResult["usage"] = { tokens: NO_TOKENS, usd: 0, seconds: 0 };
    try {
      if (!(await restoreSteps(job.after ?? [], stage, job.limits.timeoutMs))) return { ...NOT_RESTORED, usage };
      const driver = OWN_DRIVERS[job.agent.driver] ?? clientDriver;
      const context = { job, stage, machine, rules, funds, signal, random: seededRandom(runIdOf(job)) };
      const { tokens, usd, ...attempt }: Attempt = await driver(context);
      usage = { tokens, usd, seconds: Math.round(performance.now() - startedAt) / 1000 };
      if (attempt.status === "crashed") return { ...attempt, usage };
      return { ...attempt, usage, check: check ? await grade(check, stage, job.limits.timeoutMs) : null };
    } catch (error) {
      if (!(error instanceof StageFailure)) throw error;
      return { status: "crashed", reason: error.message, usage };
    }
  });
}

/** Runs the check on the workspace as it now is. A check that the agent's work makes hang is a failed one. */
export async function grade({ command, files }: Check, stage: Stage, timeoutMs: number): Promise<CheckResult> {
  const fresh = files.map((file) => ({ ...overwriteOf(file, stage.root, stage.home), fresh: true }));
  const outcome = await stage.look({ command, files: fresh, timeoutMs });
  if (outcome.ran) return { passed: outcome.exitCode === 0, output: safeExcerpt(outcome.output, KEPT_OUTPUT) };
  if (exceededLimit(outcome)) return { passed: false, output: `Stopped: ${outcome.reason}.` };
  throw new StageFailure(outcome.reason);
}

/** Takes recorded steps again, each in a layer of its own, to restore the state that they left. False if that failed. */
async function restoreSteps(calls: readonly RunCall[], stage: Stage, timeoutMs: number): Promise<boolean> {
  const obstacle = obstacleToRestoring(calls);
  if (obstacle)
    throw new FlywheelError("bad_input", `This run cannot be restored: it has ${obstacle}.`, "Choose another run.");
  for (const call of calls.filter(leavesTraces)) {
    const outcome = await stage.step({ command: commandToRedo(call) as string, timeoutMs });
    if (outcome.ran && wentOtherwise(call, outcome.exitCode)) return false;
    if (!outcome.ran && !exceededLimit(outcome)) throw new StageFailure(outcome.reason);
  }
  return true;
}
