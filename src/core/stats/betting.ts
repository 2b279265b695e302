/**
 * Anytime-valid inference for the mean of outcomes that are +1, 0 or -1, by betting.
 *
 * Staking a fixed share s of one's wealth on each outcome x multiplies it by 1 + s·x. Divided by the product of
 * 1 + s·μ over the outcomes' own means μ, that is a martingale. The product is at most (1 + s·m)ⁿ, where m is the
 * average of those means, so wealth over (1 + s·m)ⁿ ever reaches 1/α with probability at most α, however unlike the
 * means are. The same holds for an average over stakes.
 */

import type { TrialVerdict } from "../model/evidence.js";

export interface Tally {
  readonly wins: number;
  readonly losses: number;
  readonly ties: number;
}

export type Interval = readonly [low: number, high: number];

/** Large stakes decide a large effect soon. The small ones let the interval go on narrowing in a long trial. */
const STAKES = [
  { share: 0.01, weight: 0.01 },
  { share: 0.04, weight: 0.02 },
  { share: 0.1, weight: 0.04 },
  { share: 0.2, weight: 0.08 },
  { share: 0.35, weight: 0.2 },
  { share: 0.55, weight: 0.2 },
  { share: 0.75, weight: 0.25 },
  { share: 0.9, weight: 0.2 },
].map((stake) => ({ ...stake, logGain: Math.log1p(stake.share), logLoss: Math.log1p(-stake.share) }));
/** Finds a bound to seven decimal places, and errs on the wide side. */
const BISECTIONS = 25;

export function meanOf({ wins, losses, ties }: Tally): number {
  return (wins - losses) / Math.max(wins + losses + ties, 1);
}

/** Holds the average of the outcomes' means after every outcome at once, with probability 1 - `alpha` or more. */
export function confidenceSequence(tally: Tally, alpha: number): Interval {
  const mirrored = { wins: tally.losses, losses: tally.wins, ties: tally.ties };
  return [lowerBound(tally, alpha / 2), -lowerBound(mirrored, alpha / 2)];
}

/** The e-value against a mean of `mean` or less. */
export function evidenceAbove({ wins, losses, ties }: Tally, mean: number): number {
  let wealth = 0;
  for (const { share, weight, logGain, logLoss } of STAKES)
    wealth += weight * Math.exp(wins * logGain + losses * logLoss - (wins + losses + ties) * Math.log1p(share * mean));
  return wealth;
}

/** The highest mean in the range that the evidence rules out, with all below it. Else the range's low end. */
export function highestExcluded(evidenceAt: (mean: number) => number, range: Interval, alpha: number): number {
  let [excluded, possible] = range;
  for (let step = 0; step < BISECTIONS; step++) {
    const middle = (excluded + possible) / 2;
    if (evidenceAt(middle) >= 1 / alpha) excluded = middle;
    else possible = middle;
  }
  return excluded;
}

export function verdictOf([low, high]: Interval, smallestEffect: number): TrialVerdict {
  if (low > 0) return "helped";
  if (high < 0) return "harmed";
  return -smallestEffect < low && high < smallestEffect ? "no_effect" : "inconclusive";
}

function lowerBound(tally: Tally, alpha: number): number {
  return highestExcluded((mean) => evidenceAbove(tally, mean), [-1, meanOf(tally)], alpha);
}
