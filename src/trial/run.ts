import { recordEvidence } from "../measure/measure.js";
import { FlywheelError } from "../model/errors.js";
import type { Evidence } from "../model/evidence.js";
import type { Fix } from "../model/fix.js";
import type { Trial } from "../model/trial.js";
import type { Spending } from "../run/budget.js";
import { withLab } from "../run/lab.js";
import type { Workspace } from "../store/workspace.js";
import { type Settings, settingsOf, type TrialOptions } from "./options.js";
import { type Design, designTrial, type TrialPlan } from "./plan.js";
import { Sitting, wasJobEverDone } from "./sitting.js";
import { describeResult, tasksTried, totalsOf } from "./summary.js";

export interface RunTrialOptions extends TrialOptions {
  /** A person's approval to run a real agent, or a function that shows them the plan and asks for it. */
  readonly approved?: boolean | ((plan: TrialPlan) => boolean | Promise<boolean>);
}

export interface TrialReport extends Trial {
  /** As it was before this call, but with every task that was left out. */
  readonly plan: TrialPlan;
  /** By this call. Null if there was nothing left to run. */
  readonly spent: Spending | null;
  /** If it stopped as `undelivered`, why. */
  readonly fault: string | null;
  /** Null for a simulation, a placebo or an A/A run, and if the job was never done. */
  readonly evidence: Evidence | null;
}

export async function planTrial(workspace: Workspace, options: TrialOptions): Promise<TrialPlan> {
  return (await designTrial(workspace, settingsOf(options))).plan;
}

/** Runs pairs until there is a verdict or a limit is reached. A trial that was begun before goes on. */
export async function runTrial(workspace: Workspace, options: RunTrialOptions): Promise<TrialReport> {
  const settings = settingsOf(options);
  const design = await designTrial(workspace, settings);
  const { plan, subject } = design;
  if (plan.forecast !== null) await requireApproval(plan, options);
  if (subject.fix && plan.trial.fix !== null) workspace.store.fixes.add(subject.fix, workspace.now());
  const { trial, ...rest } =
    plan.forecast === null
      ? { trial: { ...plan.trial, stop: "decided" } as const, plan, spent: null, fault: null }
      : await sit(workspace, design, settings);
  return { ...trial, ...rest, evidence: subject.fix && evidenceOf(workspace, trial, subject.fix) };
}

async function requireApproval(plan: TrialPlan, { approved = false }: RunTrialOptions): Promise<void> {
  if (plan.trial.simulated || (typeof approved === "function" ? await approved(plan) : approved)) return;
  const message = `Nothing was run: a trial on ${plan.trial.agent.driver} spends tokens, and needs your approval.`;
  throw new FlywheelError("needs_approval", message, "Add --yes to give it.");
}

function sit(
  workspace: Workspace,
  design: Design,
  settings: Settings,
): Promise<Pick<TrialReport, "plan" | "spent" | "fault"> & { trial: Trial }> {
  return withLab(workspace, settings, async (lab) => {
    const sitting = new Sitting(workspace, design, settings, lab);
    await sitting.run();
    const { trial, faults, leftOut } = sitting;
    const isKept = ({ id, episode }: TrialPlan["tasks"][number]): boolean =>
      !leftOut.some((each) => each.id === (episode ?? id));
    const plan = {
      ...design.plan,
      tasks: design.plan.tasks.filter(isKept),
      leftOut: [...design.plan.leftOut, ...leftOut],
    };
    return { trial, plan, spent: lab.spent, fault: trial.stop === "undelivered" ? (faults.at(-1) ?? null) : null };
  });
}

/** The same pairs are recorded once, however often the trial is asked for. */
function evidenceOf(workspace: Workspace, trial: Trial, fix: Fix): Evidence | null {
  if (trial.simulated || trial.treatment !== "fix" || !wasJobEverDone(trial)) return null;
  const detail = `${describeResult(trial)} See ${trial.id}.`;
  const known = workspace.store.fixes.evidence(fix.id).find((each) => each.detail === detail);
  const { delta, interval, alpha, pairs, verdict } = trial;
  const figures = {
    ...{ delta, low: interval[0], high: interval[1], alpha, pairs: pairs.length, ...tasksTried(trial) },
    ...{ controlPassed: totalsOf(trial, "control").passed, treatedPassed: totalsOf(trial, "treated").passed },
    ...{ powered: Number(trial.powered), overfit: Number(trial.overfit) },
  };
  return known ?? recordEvidence(workspace, fix, { method: "trial", verdict, detail, figures, runs: [] });
}
