import { FlywheelError } from "../model/errors.js";
import type { Estimate } from "../model/evidence.js";
import { confidenceSequence, evidenceAbove, meanOf, type Tally, verdictOf } from "./betting.js";

/** One task, run once without the fix and once with it. */
export interface Pair {
  readonly task: string | number;
  /** Whether each run passed. */
  readonly control: boolean;
  readonly treated: boolean;
  /** The fix was written without sight of this task. */
  readonly heldOut?: boolean;
}

export interface JudgeOptions {
  /** The chance that the interval is ever wrong. By default 0.05. */
  readonly alpha?: number;
  /** The smallest change in the pass rate that would matter. By default 0.1. */
  readonly smallestEffect?: number;
  /** How many fixes are being tested. They share `alpha`, which then bounds the chance of any wrong interval. */
  readonly fixesTested?: number;
}

/** Its `delta` is the fix's change to the chance of passing, averaged over the pairs that were run. */
export interface PairsJudgement extends Estimate {
  /** Enough distinct tasks were held out for the result to say something about others like them. */
  readonly powered: boolean;
  /** The held-out tasks contradict a gain on the others. The verdict is then never `helped`. */
  readonly overfit: boolean;
}

const POWERED_TASKS = 60;

/** Judges a fix from paired runs. It may be asked after every pair, and the trial stopped at any verdict. */
export function judgePairs(pairs: readonly Pair[], options: JudgeOptions = {}): PairsJudgement {
  const { alpha = 0.05, smallestEffect = 0.1, fixesTested = 1 } = options;
  check(pairs, { alpha, smallestEffect, fixesTested });
  const settings = { alpha: alpha / fixesTested, smallestEffect };
  // A task that the fix's writer has seen once is not held out, whatever its other pairs say.
  const seen = new Set(pairs.filter(({ heldOut }) => !heldOut).map(({ task }) => task));
  const unseen = pairs.filter(({ task }) => !seen.has(task));
  const overfit = isOverfit(tallyOf(pairs.filter(({ task }) => seen.has(task))), tallyOf(unseen), settings);

  const tally = tallyOf(pairs);
  const interval = confidenceSequence(tally, settings.alpha);
  const verdict = verdictOf(interval, smallestEffect);
  return {
    verdict: overfit && verdict === "helped" ? "inconclusive" : verdict,
    delta: meanOf(tally),
    interval,
    powered: new Set(unseen.map(({ task }) => task)).size >= POWERED_TASKS,
    overfit,
  };
}

/** The development tasks show a gain. The held-out ones show none that matters, and rule out one of that size. */
function isOverfit(development: Tally, heldOut: Tally, settings: { alpha: number; smallestEffect: number }): boolean {
  const { alpha, smallestEffect } = settings;
  if (meanOf(heldOut) >= smallestEffect || evidenceAbove(development, 0) < 2 / alpha) return false;
  const [low, high] = confidenceSequence(heldOut, alpha);
  return low <= 0 && high < meanOf(development);
}

function tallyOf(pairs: readonly Pair[]): Tally {
  const wins = pairs.filter(({ control, treated }) => treated && !control).length;
  const losses = pairs.filter(({ control, treated }) => control && !treated).length;
  return { wins, losses, ties: pairs.length - wins - losses };
}

function check(pairs: readonly Pair[], { alpha, smallestEffect, fixesTested }: Required<JudgeOptions>): void {
  const broken = pairs.findIndex((pair) => typeof pair?.control !== "boolean" || typeof pair.treated !== "boolean");
  if (broken >= 0) {
    const remedy = "Give true or false for both. Leave out a pair in which the harness crashed.";
    throw new FlywheelError("bad_input", `Pair ${broken} lacks a result for control or treated.`, remedy);
  }
  const isShare = (figure: number): boolean => figure > 0 && figure < 1;
  if (!isShare(alpha) || !isShare(smallestEffect) || !Number.isInteger(fixesTested) || fixesTested < 1) {
    const remedy = "Give alpha and smallestEffect between 0 and 1, and fixesTested as a whole number from 1.";
    throw new FlywheelError("bad_input", "An option of judgePairs is out of range.", remedy);
  }
}
