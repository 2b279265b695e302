import { distinct, sum } from "../../core/model/collections.js";
import { count } from "../../core/model/text.js";
import type { ArmOutcome, Trial } from "../../core/model/trial.js";
import { judgePairs, type Pair, type PairsJudgement } from "../../core/stats/pairs.js";

/** What a trial's pairs add up to: its verdict, its totals, and a sentence that says them. */

const ALPHA = 0.05;

type ScoredTrial = Pick<Trial, "measure" | "pairs" | "alpha">;

export interface ArmTotals {
  readonly passed: number;
  readonly metFailure: number;
  readonly didJob: number;
  readonly detourCalls: number;
}

/**
 * The error rate of a cluster's nth trial. Half of it is the chance of a false gain, and those halves add up to `ALPHA`.
 * So however many fixes are tried on a cluster, `ALPHA` bounds the chance of calling any useless one `helped`.
 */
export function alphaFor(attempt: number | null): number {
  return attempt === null ? ALPHA : (2 * ALPHA) / (attempt * (attempt + 1));
}

/** The place that a new trial would take among a cluster's. */
export function nextAttempt(trials: readonly Trial[]): number {
  const taken = trials.flatMap(({ attempt }) => attempt ?? []);
  return Math.max(taken.length, ...taken) + 1;
}

/** A guard fires only after the mistake, so its pair goes to the arm that did the job with the shorter detour. */
export function scoresOf({ pairs, measure }: ScoredTrial): Pair[] {
  const scores = (own: ArmOutcome, other: ArmOutcome): boolean =>
    measure === "pass" ? own.passed : own.didJob && (!other.didJob || own.detour.calls < other.detour.calls);
  return pairs.map(({ control, treated, ...pair }) => ({
    ...pair,
    control: scores(control, treated),
    treated: scores(treated, control),
  }));
}

/** How many more pairs the fix may have lost than the trial shows. Random crashes hit both arms alike, and cancel out. */
export function doubtIn({ voidPairs }: Pick<Trial, "voidPairs">): number {
  return Math.max(
    sum(voidPairs, ({ doubt }) => doubt),
    0,
  );
}

/** A fix that makes its failing runs crash would win all the other pairs, so a gain must survive those as losses. */
export function judgeTrial(trial: ScoredTrial & Pick<Trial, "voidPairs">): PairsJudgement {
  const scores = scoresOf(trial);
  const judgement = judgePairs(scores, trial);
  const losses = Array<Pair>(doubtIn(trial)).fill({ task: "", control: true, treated: false });
  const isDoubtful = judgement.verdict === "helped" && judgePairs([...scores, ...losses], trial).interval[0] <= 0;
  return isDoubtful ? { ...judgement, verdict: "inconclusive" } : judgement;
}

export function totalsOf({ pairs }: Trial, arm: "control" | "treated"): ArmTotals {
  const total = (amountOf: (outcome: ArmOutcome) => number | boolean): number =>
    sum(pairs, (pair) => Number(amountOf(pair[arm])));
  return {
    passed: total(({ passed }) => passed),
    metFailure: total(({ metFailure }) => metFailure),
    didJob: total(({ didJob }) => didJob),
    detourCalls: total(({ detour }) => detour.calls),
  };
}

/** In how many runs of either arm the job was done. */
export function jobsDoneIn(trial: Trial): number {
  return totalsOf(trial, "control").didJob + totalsOf(trial, "treated").didJob;
}

/** How many distinct tasks were tried, and how many of those were held out in all their pairs. */
export function tasksTried({ pairs }: Trial): { tasks: number; heldOut: number } {
  const tasks = distinct(pairs.map(({ task }) => task)).length;
  return { tasks, heldOut: tasks - distinct(pairs.flatMap(({ task, heldOut }) => (heldOut ? [] : task))).length };
}

/** Such as "+50 points (95% interval +4 to +81)". */
export function describeChange({ delta, interval: [low, high], alpha }: Trial): string {
  const points = (share: number): string => {
    // A bound just past 0 is what decides a trial, so it is never rounded to 0.
    const size = Math.abs(share * 100);
    return `${share < 0 ? "-" : share > 0 ? "+" : ""}${size < 1 ? Number(size.toPrecision(1)) : Math.round(size)}`;
  };
  return `${points(delta)} points (${Number((100 * (1 - alpha)).toFixed(2))}% interval ${points(low)} to ${points(high)})`;
}

/** The result, in a sentence or two. */
export function describeResult(trial: Trial): string {
  const [control, treated] = [totalsOf(trial, "control"), totalsOf(trial, "treated")];
  const { tasks, heldOut } = tasksTried(trial);
  const found =
    trial.measure === "pass"
      ? `${trial.agent.driver} passed ${control.passed} without the fix and ${treated.passed} with it: `
      : `${trial.agent.driver} lost ${count(control.detourCalls, "call")} without the guard and ${treated.detourCalls} with it. The shorter detour: `;
  const caveat = trial.overfit
    ? " It is overfit: the held-out tasks contradict the gain."
    : trial.powered
      ? ""
      : " That speaks only of the tasks tried.";
  const doubt = doubtIn(trial) > 0 ? ` It may also have lost ${count(doubtIn(trial), "void pair")}.` : "";
  const pairs = `${count(trial.pairs.length, "pair")} of runs on ${count(tasks, "task")}, ${heldOut} held out`;
  return `In ${pairs}, ${found}${describeChange(trial)}.${doubt}${caveat}`;
}
