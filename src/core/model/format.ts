/** Figures as people read them, alike in the terminal and on the pages. */

import type { Score } from "./learning.js";
import { percent } from "./text.js";

const BARS = "▁▂▃▄▅▆▇█";

/** From zero to the highest value. Only zero gets the lowest bar, and a dot marks a gap in the data. */
export function sparkline(values: readonly (number | null)[]): string {
  const highest = values.reduce<number>((most, value) => Math.max(most, value ?? 0), 0);
  const barOf = (value: number): string =>
    BARS.charAt(value > 0 ? Math.ceil((value / highest) * (BARS.length - 1)) : 0);
  return values.map((value) => (value === null ? "·" : barOf(value))).join("");
}

export function duration(seconds: number): string {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 90 * 60 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** A rate per hundred calls. One that would round to nothing is "<0.1". */
export function rate(per100: number | null): string {
  if (per100 === null) return "";
  return per100 > 0 && per100 < 0.05 ? "<0.1" : per100.toFixed(1);
}

/** A pass rate with its interval. */
export function describeScore({ rate, interval: [low, high] }: Score): string {
  return `${percent(rate)} (${percent(low)} to ${percent(high)})`;
}
