import { type Detour, detourBy } from "../../core/model/call.js";
import { groupBy, sum } from "../../core/model/collections.js";
import type { FixKind } from "../../core/model/fix.js";
import { localDayOf, startOfLocalDay } from "../../core/model/periods.js";
import {
  mean,
  meanChangeInterval,
  type Share,
  shareChangeInterval,
  shareInterval,
} from "../../core/stats/intervals.js";
import { kindNamed } from "../../fix/kinds/list.js";
import type { ObservedChange, Recurrence, WatchedFix, WatchedSpan, WatchFinding } from "./record.js";
import type { Sides, WatchedSession } from "./sides.js";

export const MIN_SESSIONS_TO_COMPARE = 5;

type Comparison = Pick<WatchedFix, "before" | "after" | "leftOut" | "withoutChance" | "change" | "finding">;

export function compareSides(sides: Sides, kind: FixKind, standing: WatchedFix["standing"]): Comparison {
  const { before, after, leftOut, withoutChance } = sides;
  const spans = { before: spanOf(before), after: spanOf(after), leftOut, withoutChance };
  // Whatever changed while a fix was not in force is not its doing.
  const ifInForce = (finding: WatchFinding): WatchFinding => (standing === "in_force" ? finding : "not_in_force");
  if (Math.min(before.length, after.length) < MIN_SESSIONS_TO_COMPARE)
    return { ...spans, change: null, finding: ifInForce("too_little_data") };
  const { level, ...change } = kindNamed(kind).metric === "detour" ? changeInDetour(sides) : changeInRecurrence(sides);
  return { ...spans, change, finding: ifInForce(findingOf(change, level)) };
}

/** `level` is where the measure stood before. */
type Change = ObservedChange & { readonly level: number };

function changeInRecurrence({ before, after }: Sides): Change {
  const [from, to] = [shareOf(before), shareOf(after)];
  const level = from.hits / from.of;
  return { of: "recurrence", level, delta: to.hits / to.of - level, interval: shareChangeInterval(from, to) };
}

function changeInDetour({ before, after }: Sides): Change {
  const [from, to] = [detoursOf(before, "calls"), detoursOf(after, "calls")];
  return {
    of: "detour_calls",
    level: mean(from),
    delta: mean(to) - mean(from),
    interval: meanChangeInterval(from, to),
  };
}

function findingOf({ interval: [low, high] }: ObservedChange, level: number): WatchFinding {
  if (high < 0) return "fell";
  if (low > 0) return "rose";
  return low > -level / 2 ? "unchanged" : "too_little_data";
}

function spanOf(sessions: readonly WatchedSession[]): WatchedSpan {
  const detourPerSession = sessions.length === 0 ? null : detourBy((part) => mean(detoursOf(sessions, part)));
  return { ...recurrenceOf(sessions), detourPerSession };
}

function recurrenceOf(sessions: readonly WatchedSession[]): Recurrence {
  const share = shareOf(sessions);
  const rate = share.of === 0 ? null : share.hits / share.of;
  return { sessions: share.of, affected: share.hits, rate, interval: shareInterval(share.hits, share.of) };
}

function shareOf(sessions: readonly WatchedSession[]): Share {
  return { hits: sessions.filter(({ observations }) => observations.length > 0).length, of: sessions.length };
}

function detoursOf(sessions: readonly WatchedSession[], part: keyof Detour): number[] {
  return sessions.map(({ observations }) => sum(observations, ({ detour }) => detour[part]));
}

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
