import { groupBy } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import { contentId } from "../../core/model/hash.js";
import { isSimulated } from "../../core/model/run.js";
import { count } from "../../core/model/text.js";
import type { ArmOutcome, LeftOut, Trial, TrialTask } from "../../core/model/trial.js";
import { judgePairs } from "../../core/stats/pairs.js";
import { asWorded, kindOf } from "../../fix/kinds/list.js";
import type { Context } from "../../platform/context.js";
import type { Store } from "../../platform/store/store.js";
import { isCompleted } from "../runs/paired.js";
import { listEpisodeTasks } from "./episode-tasks.js";
import { type Forecast, forecastTrial } from "./forecast.js";
import { alphaFor, jobsDoneIn, judgeTrial, nextAttempt } from "./judge.js";
import type { Settings } from "./options.js";
import { findSubject, type Subject } from "./subject.js";
import { listSuiteTasks } from "./suite-tasks.js";
import type { CandidateTask } from "./task.js";

/** What a trial would do, and what it would cost. */
export interface TrialPlan {
  /** As it stands. It has pairs if it was begun before. */
  readonly trial: Trial;
  /** The cluster's title, and the fix's advice. */
  readonly title: string;
  readonly advice: string | null;
  readonly tasks: readonly TrialTask[];
  readonly leftOut: readonly LeftOut[];
  readonly limits: { readonly runs: number; readonly usd: number | null; readonly timeoutMs: number };
  /** Null if the trial has nothing left to run. */
  readonly forecast: Forecast | null;
  readonly notices: readonly string[];
}

export interface TrialDesign {
  readonly plan: TrialPlan;
  readonly subject: Subject;
  readonly candidates: readonly CandidateTask[];
}

/** Finds the fix, the tasks and the trial so far. It starts no agent, and stores no fix and no trial. */
export async function designTrial(context: Context, settings: Settings): Promise<TrialDesign> {
  const { store } = context;
  const subject = findSubject(context, settings);
  const { suite, candidates, leftOut } =
    settings.suite === undefined
      ? { suite: null, ...(await listEpisodeTasks(context, subject, settings)) }
      : await listSuiteTasks(context, subject, settings);
  if (candidates.length === 0) throw noTasks(subject.cluster, leftOut);

  const trial = rejudge(store, findOrCreateTrial(context, subject, settings, suite), candidates);
  const tasks = candidates.map(({ about }) => about);
  const plan = {
    trial,
    title: store.clusters.titleOf(subject.cluster),
    advice: trial.fix === null ? null : (subject.fix?.advice ?? null),
    tasks,
    leftOut,
    limits: { runs: settings.maxRuns, usd: settings.budgetUsd ?? null, timeoutMs: settings.timeoutMs },
    forecast: isSettled(trial, tasks, settings) ? null : forecastTrial(store, trial, tasks, settings),
    notices: listNotices(store, subject, settings),
  };
  return { plan, subject, candidates };
}

/** Whether the trial has a verdict or is overfit and, with `allTasks`, has tried every task. */
export function isSettled(trial: Trial, tasks: readonly Pick<TrialTask, "id">[], { allTasks }: Settings): boolean {
  if (trial.verdict === "inconclusive" && !trial.overfit) return false;
  const tried = new Set(trial.pairs.map(({ task }) => task));
  return !allTasks || tasks.every(({ id }) => tried.has(id));
}

export function noTasks(cluster: string, leftOut: readonly LeftOut[]): FlywheelError {
  const reasons = [...groupBy(leftOut, ({ reason }) => reason)].map(
    ([why, all]) => `${count(all.length, "task")}: ${why}`,
  );
  const message = `No task can be run for ${cluster}. Left out were ${reasons.join("; ")}.`;
  return new FlywheelError("not_found", message, "Give tasks with --suite, or use `flywheel field start`.");
}

/** The id leaves out the tasks and the limits: a fix gets one test on an agent, which later runs only add to. */
function findOrCreateTrial(
  { store, now }: Context,
  subject: Subject,
  { agent }: Settings,
  suite: string | null,
): Trial {
  const { cluster, treatment } = subject;
  const fix = treatment === "nothing" ? null : subject.fix;
  const { price: _price, ...identity } = agent;
  const id = contentId("tr", [fix?.id ?? cluster, treatment, identity, suite]);
  const known = store.trials.find(id);
  if (known?.pairs.length) return known;

  const simulated = isSimulated(agent);
  const attempt = known?.attempt ?? (simulated || treatment !== "fix" ? null : nextAttempt(store.trials.list(cluster)));
  const updatedAt = new Date(now()).toISOString();
  const { tasks = [], voidPairs = [], startedAt = updatedAt } = known ?? {};
  const measure = subject.fix && kindOf(subject.fix).metric === "detour" ? "detour" : "pass";
  const design = { id, cluster, fix: fix?.id ?? null, kind: fix?.kind ?? null, treatment, agent, simulated, suite };
  const progress = { attempt, alpha: alphaFor(attempt), tasks, pairs: [], voidPairs, stop: null, startedAt, updatedAt };
  return { ...design, measure, ...judgePairs([]), ...progress };
}

function listNotices(store: Store, { whyNoFix, fix }: Subject, { treatment, agent, budgetUsd }: Settings): string[] {
  const stored = fix && store.fixes.find(fix.id);
  const isUnbounded = !isSimulated(agent) && budgetUsd === undefined;
  return [
    treatment !== "nothing" && whyNoFix !== null && `${whyNoFix} So both arms are alike.`,
    treatment === "fix" &&
      stored !== null &&
      asWorded(stored).original !== undefined &&
      "The fix has been reworded in its file, and this tries the words that it landed with. To try yours, propose them with --text.",
    treatment === "fix" && fix?.source === "placeholder" && `${fix.id} is a placeholder, which fixes nothing.`,
    isUnbounded && "The model's price is not known, so there is no limit on dollars. Give it with --price.",
  ].flatMap((text) => text || []);
}

/** A stored trial, without the credit that an earlier release gave to runs which only seemed to do the job. */
function rejudge(store: Store, trial: Trial, candidates: readonly CandidateTask[]): Trial {
  const pairs = trial.pairs.map((pair) => {
    const task = candidates.find(({ about }) => about.id === pair.task);
    const checked = (outcome: ArmOutcome): ArmOutcome => {
      const run = outcome.didJob ? store.runs.find(outcome.run) : null;
      const wasNotDone = task && run && isCompleted(run) && !task.didJob(run.result);
      return wasNotDone ? { ...outcome, didJob: false, passed: false } : outcome;
    };
    return { ...pair, control: checked(pair.control), treated: checked(pair.treated) };
  });
  const changed = { ...trial, pairs };
  return jobsDoneIn(changed) === jobsDoneIn(trial) ? trial : { ...changed, ...judgeTrial(changed) };
}
