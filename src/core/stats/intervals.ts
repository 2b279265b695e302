/** Fixed-sample 95% intervals, to describe what was observed. An experiment needs the anytime-valid ones instead. */

import type { Interval } from "./betting.js";

const Z = 1.959964;

/** Wilson's 95% interval for a share. It holds at one look, planned in advance. */
export function shareInterval(hits: number, total: number): Interval {
  const squared = Z ** 2;
  const centre = (hits + squared / 2) / (total + squared);
  const half = (Z * Math.sqrt((hits * (total - hits)) / Math.max(total, 1) + squared / 4)) / (total + squared);
  return [hits === 0 ? 0 : centre - half, hits === total ? 1 : centre + half];
}

export interface Share {
  readonly hits: number;
  readonly of: number;
}

/** Newcombe's interval for the second share less the first. Neither may be empty. */
export function shareChangeInterval(first: Share, second: Share): Interval {
  const [from, to] = [first.hits / first.of, second.hits / second.of];
  const [fromLow, fromHigh] = shareInterval(first.hits, first.of);
  const [toLow, toHigh] = shareInterval(second.hits, second.of);
  return [to - from - Math.hypot(to - toLow, fromHigh - from), to - from + Math.hypot(toHigh - to, from - fromLow)];
}

export function mean(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0) / values.length;
}

/** Welch's interval for the second mean less the first, on the smaller sample's degrees of freedom. Each needs five values. */
export function meanChangeInterval(first: readonly number[], second: readonly number[]): Interval {
  const freedom = Math.min(first.length, second.length) - 1;
  // The Cornish-Fisher expansion of Student's quantile, within 2% from four degrees of freedom up.
  const t = Z + (Z ** 3 + Z) / (4 * freedom) + (5 * Z ** 5 + 16 * Z ** 3 + 3 * Z) / (96 * freedom ** 2);
  const margin = t * Math.sqrt(varianceOfMean(first) + varianceOfMean(second));
  const change = mean(second) - mean(first);
  return [change - margin, change + margin];
}

function varianceOfMean(values: readonly number[]): number {
  const centre = mean(values);
  return mean(values.map((value) => (value - centre) ** 2)) / (values.length - 1);
}
