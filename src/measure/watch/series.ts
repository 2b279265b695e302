import { groupBy } from "../../core/model/collections.js";
import { localDayOf, startOfLocalDay } from "../../core/model/periods.js";
import { recurrenceOf } from "./compare.js";
import type { WatchedFix } from "./record.js";
import type { Sides } from "./sides.js";

const MAX_PERIODS = 26;

/** By the user's calendar day while all the sessions fit, and otherwise by week. The landing cuts its own day in two. */
export function seriesOf({ before, after }: Sides, landedAt: number): Pick<WatchedFix, "period" | "series"> {
  const [first, last] = [before[0]?.startedAt ?? landedAt, after.at(-1)?.startedAt ?? landedAt];
  // These are one day, unless the fix landed at midnight.
  const [lastDayBefore, firstDayAfter] = [localDayOf(landedAt - 1), localDayOf(landedAt)];
  const span = Math.max(lastDayBefore - localDayOf(first), localDayOf(last) - firstDayAfter);
  const [period, days] = span < MAX_PERIODS ? (["day", 1] as const) : (["week", 7] as const);
  const offsetOf = (time: number): number =>
    time > landedAt
      ? Math.floor((localDayOf(time) - firstDayAfter) / days)
      : -1 - Math.floor(Math.max(lastDayBefore - localDayOf(time), 0) / days);
  const startOf = (offset: number): number =>
    offset === 0 ? landedAt : startOfLocalDay((offset < 0 ? lastDayBefore + 1 : firstDayAfter) + offset * days);

  const sessionsAt = groupBy([...before, ...after], ({ startedAt }) => offsetOf(startedAt));
  const from = Math.max(offsetOf(first), -MAX_PERIODS);
  const to = Math.min(Math.max(offsetOf(last), 0), MAX_PERIODS - 1);
  const series = Array.from({ length: to - from + 1 }, (_point, index) => ({
    offset: from + index,
    start: new Date(startOf(from + index)).toISOString(),
    ...recurrenceOf(sessionsAt.get(from + index) ?? []),
  }));
  return { period, series };
}
