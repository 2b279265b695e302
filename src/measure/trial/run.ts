import { FlywheelError } from "../../core/model/errors.js";
import type { Evidence } from "../../core/model/evidence.js";
import type { Fix } from "../../core/model/fix.js";
import type { Trial } from "../../core/model/trial.js";
import type { Context } from "../../platform/context.js";
import { homePath } from "../../platform/home/layout.js";
import { tryLock } from "../../platform/home/lock.js";
import { withScratchFolder } from "../../platform/system/scratch.js";
import { recordTrialResult } from "../proofs/measure.js";
import type { Spending } from "../runs/budget.js";
import { type RunExecutor, withExecutor } from "../runs/executor.js";
import { Snapshots } from "../runs/snapshots.js";
import { findSuiteSecrets } from "../suites/find.js";
import { describeResult, jobsDoneIn, tasksTried, totalsOf } from "./judge.js";
import { settingsOf, type TrialOptions, type TrialSettings } from "./options.js";
import { designTrial, type TrialDesign, type TrialPlan } from "./plan.js";
import { TrialRunner } from "./trial-runner.js";

export interface RunTrialOptions extends TrialOptions {
  /** A person's approval to run a real agent, or a function that shows them the plan and asks for it. */
  readonly approved?: boolean | ((plan: TrialPlan) => boolean | Promise<boolean>);
}

export interface TrialReport extends Trial {
  /** As it was before this call, but with every task that was left out. */
  readonly plan: TrialPlan;
  /** By this call. Null if there was nothing left to run. */
  readonly spent: Spending | null;
  /** Null for a simulation, a placebo or an A/A run, and if the job was never done. */
  readonly evidence: Evidence | null;
}

type Progress = Pick<TrialReport, "plan" | "spent"> & { readonly trial: Trial };

export async function planTrial(context: Context, options: TrialOptions): Promise<TrialPlan> {
  return (await designTrial(context, settingsOf(options))).plan;
}

/** Runs pairs until there is a verdict or a limit is reached. A trial that was begun before goes on. */
export async function runTrial(context: Context, options: RunTrialOptions): Promise<TrialReport> {
  const settings = settingsOf(options);
  const design = await designTrial(context, settings);
  const { plan, subject } = design;
  const report = ({ trial, ...rest }: Progress): TrialReport => ({
    ...trial,
    ...rest,
    evidence: subject.fix && recordResult(context, trial, subject.fix),
  });
  saveCorrection(context, design);
  if (plan.forecast === null) return report({ trial: { ...plan.trial, stop: "decided" }, plan, spent: null });

  const release = lockTrial(context, plan.trial);
  try {
    await requireApproval(plan, options);
    // Adding a superseded fix again would propose it anew.
    if (subject.fix && plan.trial.fix !== null && !context.store.fixes.find(subject.fix.id))
      context.store.fixes.add(subject.fix, context.now());
    const { suite, concealed = [] } = settings;
    // A checkout can be made again, so it lasts one command. Blame needs a suite's fixtures later.
    return report(
      suite === undefined
        ? await withScratchFolder((folder) => addPairs(context, design, settings, new Snapshots(folder)))
        : await addPairs(context, design, { ...settings, concealed: [...concealed, ...findSuiteSecrets(suite)] }),
    );
  } finally {
    release();
  }
}

/** If judging the stored runs again has changed the trial, what it said before no longer stands. */
function saveCorrection(context: Context, { plan: { trial }, subject: { fix } }: TrialDesign): void {
  const { store } = context;
  store.transaction(() => {
    const stored = store.trials.find(trial.id);
    if (stored?.pairs.length !== trial.pairs.length || jobsDoneIn(stored) === jobsDoneIn(trial)) return;
    store.trials.save(trial);
    if (fix) recordResult(context, trial, fix, true);
  });
}

/** Locks the trial. Two commands would both pay for the same runs, and each would overwrite the other's pairs. */
function lockTrial({ store }: Context, { id, pairs }: Trial): () => void {
  const release = tryLock(homePath(store.home, "locks", id));
  if (release && (store.trials.find(id)?.pairs.length ?? 0) === pairs.length) return release;
  release?.();
  throw new FlywheelError("unavailable", `${id} is being run by another command.`, "Try again when that has ended.");
}

async function requireApproval(plan: TrialPlan, { approved = false }: RunTrialOptions): Promise<void> {
  if (plan.trial.simulated || (typeof approved === "function" ? await approved(plan) : approved)) return;
  const message = `Nothing was run: a trial on ${plan.trial.agent.driver} spends tokens, and needs your approval.`;
  throw new FlywheelError("needs_approval", message, "Add --yes to give it.");
}

function addPairs(
  context: Context,
  design: TrialDesign,
  settings: TrialSettings,
  snapshots?: Snapshots,
): Promise<Progress> {
  const work = async (executor: RunExecutor): Promise<Progress> => {
    const runner = new TrialRunner(context, design, settings, executor);
    await runner.run();
    const { trial, leftOut } = runner;
    const isKept = ({ id, episode }: TrialPlan["tasks"][number]): boolean =>
      !leftOut.some((each) => each.id === (episode ?? id));
    const plan = {
      ...design.plan,
      tasks: design.plan.tasks.filter(isKept),
      leftOut: [...design.plan.leftOut, ...leftOut],
    };
    return { trial, plan, spent: executor.spent };
  };
  return withExecutor(context, settings, work, snapshots);
}

/** Null unless the trial says something about the fix on a real agent. */
function recordResult(context: Context, trial: Trial, fix: Fix, isCorrection = false): Evidence | null {
  if (trial.simulated || trial.treatment !== "fix" || !(isCorrection || jobsDoneIn(trial) > 0)) return null;
  const { id, delta, interval, alpha, pairs, verdict } = trial;
  const figures = {
    delta,
    low: interval[0],
    high: interval[1],
    alpha,
    pairs: pairs.length,
    ...tasksTried(trial),
    controlPassed: totalsOf(trial, "control").passed,
    treatedPassed: totalsOf(trial, "treated").passed,
    powered: Number(trial.powered),
    overfit: Number(trial.overfit),
    ...(isCorrection && { corrects: 1 }),
  };
  const detail = `${describeResult(trial)} See ${id}.`;
  return recordTrialResult(context, fix, { method: "trial", experiment: id, verdict, detail, figures, runs: [] });
}
