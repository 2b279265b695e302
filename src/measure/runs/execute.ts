import { FlywheelError } from "../../core/model/errors.js";
import type { Rule } from "../../core/model/rule.js";
import {
  type Check,
  type CheckResult,
  type Crash,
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
import type { DollarBudget } from "./budget.js";
import { commandToRedo, diverged, mayChangeFiles, obstacleToRestoring } from "./calls.js";
import { clientDriver } from "./clients/session.js";
import { canResume, type Driver } from "./driver.js";
import { fakeDriver } from "./drivers/fake.js";
import { openaiDriver } from "./drivers/openai.js";
import { overwriteOf, type SandboxWorkspace, type WorkspaceSettings, withWorkspace } from "./sandbox-workspace.js";
import { KEPT_OUTPUT, SandboxFailure, stepResultOf } from "./steps.js";

const OWN_DRIVERS: Partial<Record<DriverName, Driver>> = { fake: fakeDriver, openai: openaiDriver };

const NOT_RESTORED: Crash = {
  status: "crashed",
  cause: "not_restored",
  reason: "a step that had worked failed when it was taken again",
};

interface RunSettings extends WorkspaceSettings {
  /** The user's own labelling rules. */
  readonly rules: readonly Rule[];
  /** What the agent's requests are paid from, if there is a limit in dollars. */
  readonly dollars?: DollarBudget | null;
}

/** Where jobs run: a local pool, or a queue with workers behind it. Results may come back in any order. */
export interface RunBackend {
  /** How many jobs are worth giving it at once. */
  readonly concurrency: number;
  /** Throws only what would make every job fail. A job that was aborted comes back as `crashed`. */
  run(job: RunJob, signal: AbortSignal, dollars?: DollarBudget | null): Promise<RunResult>;
  close(): Promise<void>;
}

/** Runs one job here: prepares the workspace, lets the agent work, and only then adds the check's files. */
export async function executeRun(job: RunJob, settings: RunSettings, signal: AbortSignal): Promise<RunResult> {
  const { machine, rules, dollars = null } = settings;
  const { check, history } = job.task;
  if (history !== undefined && !canResume(job.agent.driver)) {
    const message = `The ${job.agent.driver} driver cannot resume a recorded session.`;
    throw new FlywheelError("bad_input", message, "Use the client that recorded it.");
  }
  return withWorkspace(job, settings, signal, async (workspace) => {
    const startedAt = performance.now();
    let usage: RunResult["usage"] = { tokens: NO_TOKENS, usd: 0, seconds: 0 };
    try {
      if (!(await restoreSteps(job.after ?? [], workspace, job.limits.timeoutMs))) return { ...NOT_RESTORED, usage };
      const driver = OWN_DRIVERS[job.agent.driver] ?? clientDriver;
      const context = { job, workspace, machine, rules, dollars, signal, random: seededRandom(runIdOf(job)) };
      const { tokens, usd, ...attempt } = await driver(context);
      usage = { tokens, usd, seconds: Math.round(performance.now() - startedAt) / 1000 };
      if (attempt.status === "crashed") return { ...attempt, usage };
      return { ...attempt, usage, check: check ? await runCheck(check, workspace, job.limits.timeoutMs) : null };
    } catch (error) {
      if (!(error instanceof SandboxFailure)) throw error;
      return { status: "crashed", reason: error.message, usage };
    }
  });
}

/** Runs the check on the workspace as it now is. If the agent's work makes it hang, it has failed. */
async function runCheck(
  { command, files }: Check,
  workspace: SandboxWorkspace,
  timeoutMs: number,
): Promise<CheckResult> {
  const fresh = files.map((file) => ({ ...overwriteOf(file, workspace.root, workspace.home), fresh: true }));
  const { exitCode, output } = stepResultOf(await workspace.inspect({ command, files: fresh, timeoutMs }));
  return { passed: exitCode === 0, output: safeExcerpt(output, KEPT_OUTPUT) };
}

/** Takes recorded steps again, each in a layer of its own, to restore the state that they left. False if that failed. */
async function restoreSteps(
  calls: readonly RunCall[],
  workspace: SandboxWorkspace,
  timeoutMs: number,
): Promise<boolean> {
  const obstacle = obstacleToRestoring(calls);
  if (obstacle)
    throw new FlywheelError("bad_input", `This run cannot be restored: it has ${obstacle}.`, "Choose another run.");
  for (const call of calls.filter(mayChangeFiles)) {
    const outcome = await workspace.step({ command: commandToRedo(call) as string, timeoutMs });
    if (outcome.ran && diverged(call, outcome.exitCode)) return false;
    if (!outcome.ran && !exceededLimit(outcome)) throw new SandboxFailure(outcome.reason);
  }
  return true;
}
