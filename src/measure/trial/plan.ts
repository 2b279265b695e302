import { groupBy, sum } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import { contentId } from "../../core/model/hash.js";
import { costOf, listPriceOf } from "../../core/model/prices.js";
import { isSimulated, type Price } from "../../core/model/run.js";
import { count } from "../../core/model/text.js";
import type { ArmOutcome, LeftOut, Trial, TrialTask } from "../../core/model/trial.js";
import { forecastPairs, type Rates } from "../../core/stats/forecast.js";
import { judgePairs } from "../../core/stats/pairs.js";
import { asWorded, kindOf } from "../../fix/kinds/list.js";
import type { Context } from "../../platform/context.js";
import type { Store } from "../../platform/store/store.js";
import { isCompleted } from "../runs/paired.js";
import { listEpisodeTasks } from "./episode-tasks.js";
import { alphaFor, doubtIn, jobsDoneIn, judgeTrial, nextAttempt, scoresOf } from "./judge.js";
import { hasPrice, type TrialSettings } from "./options.js";
import { findSubject, type TrialSubject } from "./subject.js";
import { listSuiteTasks } from "./suite-tasks.js";
import type { CandidateTask } from "./task.js";

/** Nothing in the record says how well a fix will work, so the forecast is for a large effect and for a modest one. */
const SCENARIOS: readonly Rates[] = [
  { control: 0.25, treated: 0.75 },
  { control: 0.4, treated: 0.6 },
];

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
  readonly subject: TrialSubject;
  readonly candidates: readonly CandidateTask[];
}

export interface RunCost {
  /** Each is null if it is not known. */
  readonly usd: number | null;
  readonly tokens: number | null;
  /** The average of this trial's runs so far, or of the episodes that its tasks come from. */
  readonly from: "runs" | "episodes" | null;
}

/** What a verdict would take from here on, if these were the rates. */
export interface Scenario extends Rates {
  /** The median, and what is enough nine times in ten. Null is over 1,200. */
  readonly runs: number | null;
  readonly mostRuns: number | null;
  /** For the median. */
  readonly usd: number | null;
  /** Of a verdict within the limits on runs, repeats and dollars. */
  readonly chance: number;
}

export interface Forecast {
  readonly perRun: RunCost;
  readonly scenarios: readonly Scenario[];
}

/** Finds the fix, the tasks and the trial so far. It starts no agent, and stores no fix and no trial. */
export async function designTrial(context: Context, settings: TrialSettings): Promise<TrialDesign> {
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
    title: store.clusters.readTitle(subject.cluster),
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
export function isSettled(trial: Trial, tasks: readonly Pick<TrialTask, "id">[], { allTasks }: TrialSettings): boolean {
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
  subject: TrialSubject,
  { agent }: TrialSettings,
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

function listNotices(
  store: Store,
  { whyNoFix, fix }: TrialSubject,
  { treatment, agent, budgetUsd }: TrialSettings,
): string[] {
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

function forecastTrial(store: Store, trial: Trial, tasks: readonly TrialTask[], settings: TrialSettings): Forecast {
  const perRun = readCostOfRuns(store, trial) ?? readCostOfEpisodes(store, tasks, settings);
  const { maxRuns, budgetUsd = Number.POSITIVE_INFINITY, repeats = Number.POSITIVE_INFINITY } = settings;
  const preflight = Number(!trial.simulated && trial.pairs.length === 0);
  const runsPaidFor = Math.min(maxRuns, budgetUsd / (perRun.usd ?? 0)) - preflight;
  const turnsTaken = trial.pairs.length + trial.voidPairs.length;
  const affordable = Math.max(Math.min(runsPaidFor / 2, repeats * tasks.length - turnsTaken), 0);
  const differences = scoresOf(trial).map(({ control, treated }) => Number(treated) - Number(control));
  const [wins = 0, losses = 0, ties = 0] = [1, -1, 0].map((sign) => differences.filter((each) => each === sign).length);

  const scenarios = SCENARIOS.map((rates): Scenario => {
    const options = { alpha: trial.alpha, affordable, soFar: { wins, losses: losses + doubtIn(trial), ties } };
    const { median, most, chance } = forecastPairs(rates, options);
    const [runs = null, mostRuns = null] = [median, most].map((pairs) => pairs && 2 * pairs + preflight);
    return { ...rates, runs, mostRuns, usd: runs === null || perRun.usd === null ? null : runs * perRun.usd, chance };
  });
  return { perRun, scenarios };
}

function readCostOfRuns(store: Store, { id, simulated }: Trial): RunCost | null {
  if (simulated) return { usd: 0, tokens: 0, from: null };
  const used = store.runs.of(id).flatMap(({ result }) => (result.status === "crashed" ? [] : result.usage));
  if (used.length === 0) return null;
  return {
    usd: used.some(({ usd }) => usd === null) ? null : sum(used, ({ usd }) => usd ?? 0) / used.length,
    tokens: Math.round(sum(used, ({ tokens }) => tokens.input + tokens.cached + tokens.output) / used.length),
    from: "runs",
  };
}

function readCostOfEpisodes(store: Store, tasks: readonly TrialTask[], { agent }: TrialSettings): RunCost {
  const episodes = tasks.flatMap(({ episode }) => episode ?? []);
  const used = store.trials.recordedUsage(episodes).filter(({ input, output }) => input + output > 0);
  if (used.length === 0) return { usd: null, tokens: null, from: null };
  const priceOf = (model: string | null): Price | null => agent.price ?? listPriceOf(agent.model ?? model ?? "");
  // A model that has left the price list is taken to cost what another of these does.
  const usual = hasPrice(agent) ? used.map(({ model }) => priceOf(model)).find(Boolean) : null;
  return {
    usd: usual ? sum(used, (each) => costOf(each, priceOf(each.model) ?? usual)) / episodes.length : null,
    tokens: Math.round(sum(used, ({ input, cached, output }) => input + cached + output) / episodes.length),
    from: "episodes",
  };
}
