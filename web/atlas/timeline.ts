import { dayOf, periodOf, startOf } from "../../src/core/model/periods.js";
import type { Activity, Failure } from "../../src/report/atlas/data.js";
import { DAY } from "./figures.js";

const LONGEST_DAILY_SPAN = 42;
/** One call with a wrong clock must not squeeze all the others out of view. */
const LONGEST_SPAN = 2 * 364;

/** Stretches of equal length, from the first call to the last. */
export interface Timeline {
  /** The first day of each. */
  readonly starts: readonly number[];
  readonly days: number;
  readonly first: number;
  readonly last: number;
}

/** By day, or by week from Monday where there are more than six weeks, as in `flywheel trend`. */
export function timelineOf(activity: readonly Activity[], today: number): Timeline {
  const past = activity.map((entry) => entry[DAY]).filter((day) => day <= today + 1);
  const last = past.at(-1) ?? today;
  const first = past.find((day) => day > last - LONGEST_SPAN) ?? last;
  if (last - first < LONGEST_DAILY_SPAN) return stretches(first, 1, first, last);
  return stretches(dayOf(Date.parse(startOf(periodOf(first, "week"), "week"))), 7, first, last);
}

export function coarsened({ starts, days, first, last }: Timeline, most: number): Timeline {
  return stretches(starts[0] ?? first, days * Math.ceil(starts.length / most), first, last);
}

function stretches(start: number, days: number, first: number, last: number): Timeline {
  const starts = Array.from({ length: Math.floor((last - start) / days) + 1 }, (_none, index) => start + index * days);
  return { starts, days, first, last };
}

export function failuresOver(timeline: Timeline, failures: readonly Failure[]): number[] {
  return tally(timeline, failures, () => 1);
}

export function callsOver(timeline: Timeline, activity: readonly Activity[]): number[] {
  return tally(timeline, activity, ([, , calls]) => calls);
}

/** Failures in each hundred calls. Null where there were no calls. */
export function ratesOver(
  timeline: Timeline,
  failures: readonly Failure[],
  activity: readonly Activity[],
): (number | null)[] {
  const failed = failuresOver(timeline, failures);
  return callsOver(timeline, activity).map((calls, index) =>
    calls === 0 ? null : (100 * (failed[index] ?? 0)) / calls,
  );
}

function tally<Entry extends Failure | Activity>(
  { starts, days }: Timeline,
  entries: readonly Entry[],
  amountOf: (entry: Entry) => number,
): number[] {
  const totals = starts.map(() => 0);
  for (const entry of entries) {
    const index = Math.floor((entry[DAY] - (starts[0] ?? 0)) / days);
    if (index in totals) totals[index] = (totals[index] as number) + amountOf(entry);
  }
  return totals;
}
