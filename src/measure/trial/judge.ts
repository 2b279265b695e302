import { sum } from "../../core/model/collections.js";
import type { ArmOutcome, Trial, TrialPair } from "../../core/model/trial.js";
import { judgePairs, type Pair, type PairsJudgement } from "../../core/stats/pairs.js";

const ALPHA = 0.05;

type ScoredTrial = Pick<Trial, "measure" | "pairs" | "alpha">;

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
export function scoreOf({ task, heldOut, control, treated }: TrialPair, measure: Trial["measure"]): Pair {
  if (measure === "pass") return { task, heldOut, control: control.passed, treated: treated.passed };
  const beats = (one: ArmOutcome, other: ArmOutcome): boolean =>
    one.didJob && (!other.didJob || one.detour.calls < other.detour.calls);
  return { task, heldOut, control: beats(control, treated), treated: beats(treated, control) };
}

export function scoresOf({ pairs, measure }: ScoredTrial): Pair[] {
  return pairs.map((pair) => scoreOf(pair, measure));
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
