/**
 * Anytime-valid inference for sessions that a fair coin assigned to two arms.
 *
 * A session has a loss y from 0 to 1. For any centre c that is fixed before its coin is tossed, x = y - c for a control
 * and c - y for a treated session has a mean of half the fix's effect on that session. The argument of `betting.ts` then
 * holds for each stake s that keeps 1 + s·x above 0. A centre near the average loss takes out the noise of the coin,
 * which would otherwise swamp a failure that most sessions meet.
 */

import type { Estimate } from "../model/evidence.js";
import type { Arm } from "../model/field.js";
import { highestExcluded, verdictOf } from "./betting.js";

/** Its `delta` is the loss without the fix less the loss with it, averaged over the sessions. */
export interface SessionsJudgement extends Estimate {
  /** `no_effect` rules out a change of this size. */
  readonly smallestEffect: number;
}

const STAKES = [
  { share: 0.03, weight: 0.01 },
  { share: 0.1, weight: 0.04 },
  { share: 0.25, weight: 0.1 },
  { share: 0.45, weight: 0.2 },
  { share: 0.7, weight: 0.2 },
  { share: 0.95, weight: 0.2 },
  { share: 1.25, weight: 0.15 },
  { share: 1.7, weight: 0.1 },
];
/** No session costs a bet more than this share of its wealth. A large stake keeps its centre near 1/2 for that. */
const MOST_AT_RISK = 0.9;
const SMALLEST = { share: 1 / 3, size: 0.02 };

type Side = "gain" | "harm";

interface Bet {
  readonly share: number;
  readonly weight: number;
  /** The log of the wealth from betting that the fix helps, and that it harms. */
  gain: number;
  harm: number;
}

/** Takes each session once, in an order that does not depend on outcomes, and may be asked after every one. */
export class SessionTest {
  readonly #bets: Bet[] = STAKES.map((stake) => ({ ...stake, gain: 0, harm: 0 }));
  readonly #sessions = { control: 0, treated: 0 };
  readonly #losses = { control: 0, treated: 0 };

  /** `alpha` is the chance that the interval is ever wrong. */
  constructor(private readonly alpha: number) {}

  add(arm: Arm, loss: number): void {
    const average = (this.#losses.control + this.#losses.treated + 0.5) / (this.#count + 1);
    for (const bet of this.#bets) {
      const reach = MOST_AT_RISK / bet.share;
      const centre = Math.min(Math.max(average, 1 - reach), reach);
      const winnings = bet.share * (arm === "control" ? loss - centre : centre - loss);
      bet.gain += Math.log1p(winnings);
      bet.harm += Math.log1p(-winnings);
    }
    this.#sessions[arm]++;
    this.#losses[arm] += loss;
  }

  /** Whether the gain, or the harm, has been shown to exceed `effect`. Quicker than `judge`, for simulations. */
  shows(side: Side, effect = 0): boolean {
    return this.#evidence(side, effect) >= 2 / this.alpha;
  }

  /** A share of the controls' own loss. A fixed size would call the cure of a rare failure no effect. */
  get smallestEffect(): number {
    return Math.max((SMALLEST.share * this.#losses.control) / Math.max(this.#sessions.control, 1), SMALLEST.size);
  }

  judge(): SessionsJudgement {
    const { smallestEffect } = this;
    if (this.#sessions.control === 0 || this.#sessions.treated === 0)
      return { verdict: "inconclusive", delta: 0, interval: [-1, 1], smallestEffect };
    const meanIn = (arm: Arm): number => this.#losses[arm] / this.#sessions[arm];
    const delta = meanIn("control") - meanIn("treated");
    const bound = (side: Side): number =>
      highestExcluded((effect) => this.#evidence(side, effect), [-1, 1], this.alpha / 2);
    // A lopsided run of coins can put the plain difference outside the bounds. Widening them is always safe.
    const interval = [Math.min(bound("gain"), delta), Math.max(-bound("harm"), delta)] as const;
    return { verdict: verdictOf(interval, smallestEffect), delta, interval, smallestEffect };
  }

  get #count(): number {
    return this.#sessions.control + this.#sessions.treated;
  }

  /** The e-value against a gain, or a harm, of `effect` or less. */
  #evidence(side: Side, effect: number): number {
    let wealth = 0;
    for (const bet of this.#bets)
      wealth += bet.weight * Math.exp(bet[side] - this.#count * Math.log1p((bet.share * effect) / 2));
    return wealth;
  }
}

/**
 * The `alpha` of the nth trial on one failure. Half of it is the chance of a false `helped`, and those halves add up
 * to 5% however many trials follow.
 */
export function alphaOfAttempt(attempt: number): number {
  return 0.1 / (attempt * (attempt + 1));
}

const SIMULATIONS = 51;
export const MAX_FORECAST_SESSIONS = 5_000;

/** What a past session lost, and what it would still have lost had the fix worked. */
export type Prospect = readonly [loss: number, left: number];

/**
 * The median number of sessions until `helped`, if they are like these and the fix works in the share `prevented` of
 * them. Null if it is over `MAX_FORECAST_SESSIONS`.
 */
export function sessionsToVerdict(
  prospects: readonly Prospect[],
  { prevented, alpha }: { readonly prevented: number; readonly alpha: number },
  random: () => number,
): number | null {
  if (prospects.every(([loss, left]) => left >= loss)) return null;
  const simulate = (): number => {
    const test = new SessionTest(alpha);
    for (let sessions = 1; sessions <= MAX_FORECAST_SESSIONS; sessions++) {
      const arm = random() < 0.5 ? "control" : "treated";
      const [loss, left] = prospects[Math.floor(random() * prospects.length)] as Prospect;
      test.add(arm, arm === "treated" && random() < prevented ? left : loss);
      if (test.shows("gain")) return sessions;
    }
    return MAX_FORECAST_SESSIONS + 1;
  };
  const median = Array.from({ length: SIMULATIONS }, simulate).sort((a, b) => a - b)[SIMULATIONS >> 1] as number;
  return median > MAX_FORECAST_SESSIONS ? null : median;
}
