import type { ArmOutcome, Trial, TrialPair } from "../model/trial.js";
import { judgePairs, type Pair, type PairsJudgement } from "../stats/pairs.js";

const ALPHA = 0.05;

type Judged = Pick<Trial, "measure" | "pairs" | "alpha">;

/**
 * Half of an interval's error is a false gain, and these halves add up to `ALPHA`. So however many fixes are tried on
 * a cluster, that bounds the chance of calling any useless one `helped`.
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
export function scoreOf({ task, heldOut, control, treated }: TrialPair, measure: Trial["measure"]): Pair {
  if (measure === "pass") return { task, heldOut, control: control.passed, treated: treated.passed };
  const beats = (one: ArmOutcome, other: ArmOutcome): boolean =>
    one.didJob && (!other.didJob || one.detour.calls < other.detour.calls);
  return { task, heldOut, control: beats(control, treated), treated: beats(treated, control) };
}

export function scoresOf({ pairs, measure }: Judged): Pair[] {
  return pairs.map((pair) => scoreOf(pair, measure));
}

/** How the trial stood after each of its pairs. */
export function judgementsOf(trial: Judged): PairsJudgement[] {
  const scores = scoresOf(trial);
  return scores.map((_pair, index) => judgePairs(scores.slice(0, index + 1), trial));
}
