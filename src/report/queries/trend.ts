import { groupBy, sum } from "../../core/model/collections.js";
import { sparkline } from "../../core/model/format.js";
import { dayOf, type Period, periodOf, startOf } from "../../core/model/periods.js";
import { readClusters } from "../../diagnose/cluster/clusters.js";
import { standingsOf } from "../../diagnose/cluster/standing.js";
import { CurrentReach } from "../../fix/delivery/reach.js";
import type { Context } from "../../platform/context.js";
import type { Store } from "../../platform/store/store.js";
import type { DailyCalls } from "../../platform/store/tables/activity.js";
import type { Selection } from "../../platform/store/tables/selection.js";
import { type EpisodeTotals, type HistorySummary, summariseTotals, totalsAt } from "./episode-totals.js";

/** Up to so many days of activity are shown by day. */
const LONGEST_DAILY_SPAN = 42;
const SHOWN: Record<Period, number> = { day: LONGEST_DAILY_SPAN, week: 26 };
/** One call with a nonsensical date must not make thousands of empty periods. */
const MOST_PERIODS = 1_000;
/** A cluster is marked as new for about a week. */
const NEW_FOR: Record<Period, number> = { day: 7, week: 1 };

export interface TrendSettings {
  /** By default days, or weeks where there are more than six weeks of calls. */
  readonly period?: Period;
  /** How many periods, up to that of the newest call. By default all since `since`, else 42 days or 26 weeks. */
  readonly last?: number;
}

export interface Rate {
  readonly calls: number;
  readonly friction: number;
  /** Friction per hundred calls. Null where there were no calls. */
  readonly per100: number | null;
}

export interface TrendPoint extends Rate, EpisodeTotals {
  /** The ids of the friction clusters that first appeared in this period, and that came back in it after a fix. */
  readonly newClusters: readonly string[];
  readonly regressedClusters: readonly string[];
}

/** Over all the periods, and then period by period. */
export interface Series extends Rate {
  /** Null where the transcripts do not say. */
  readonly name: string | null;
  readonly rates: readonly (number | null)[];
}

/** Its `calls` are all calls, and its `friction` its own failures. */
export interface ClusterSeries extends Series {
  readonly id: string;
  readonly name: string;
  /** `new`: first seen in the last week shown. `regressed`: back after its fix. */
  readonly mark: "new" | "regressed" | "fixed" | null;
}

export interface Trend {
  readonly period: Period;
  /** Oldest first, without gaps. */
  readonly points: readonly TrendPoint[];
  readonly summary: Rate & HistorySummary;
  /** Calls that match the filter, but are older than the first period. */
  readonly earlierCalls: number;
  /** Each has the most friction first. Ignored clusters count nowhere. */
  readonly clusters: readonly ClusterSeries[];
  readonly projects: readonly Series[];
  readonly clients: readonly Series[];
  readonly models: readonly Series[];
}

/** The periods shown. */
interface Window {
  readonly period: Period;
  readonly numbers: readonly number[];
  /** Of the period that holds this day. It is outside `numbers` if the day is. */
  indexOf(day: number): number;
}

export function readTrend(context: Context, selection: Selection, settings: TrendSettings): Trend {
  const { store, now } = context;
  // One record from a machine with a wrong clock would otherwise push all the others out of view.
  const everything = store.activity.dailyCalls(selection).filter(({ day }) => day <= dayOf(now()) + 1);
  const window = windowOf(everything, selection, settings);
  const daily = everything.filter(({ day }) => window.indexOf(day) >= 0);
  const rates = ratesOf(daily, window);
  const { series, arrivals, returns } = followClusters(context, selection, window, rates);
  const totals = readEpisodeTotals(store, selection, window);
  const points = totals.map((episodes, index) => ({
    ...episodes,
    ...(rates[index] as Rate),
    newClusters: arrivals[index] ?? [],
    regressedClusters: returns[index] ?? [],
  }));
  const seriesBy = (key: "project" | "client" | "model"): Series[] =>
    [...groupBy(daily, (row) => row[key])]
      .map(([name, rows]) => ({ name, ...totalOf(rows), rates: ratesOf(rows, window).map(({ per100 }) => per100) }))
      .sort(byFriction);
  return {
    period: window.period,
    points,
    summary: { ...summariseTotals(totals), ...totalOf(daily), sparkline: sparkline(rates.map(({ per100 }) => per100)) },
    earlierCalls: totalOf(everything).calls - totalOf(daily).calls,
    clusters: series.sort(byFriction),
    projects: seriesBy("project"),
    clients: seriesBy("client"),
    models: seriesBy("model"),
  };
}

function windowOf(daily: readonly DailyCalls[], { since }: Selection, settings: TrendSettings): Window {
  const [firstDay, lastDay] = [daily[0]?.day ?? 0, daily.at(-1)?.day ?? 0];
  const period = settings.period ?? (lastDay - firstDay < LONGEST_DAILY_SPAN ? "day" : "week");
  const last = periodOf(lastDay, period);
  const wanted = Math.min(settings.last ?? (since === null ? SHOWN[period] : MOST_PERIODS), MOST_PERIODS);
  const earliest = daily.find(({ day }) => periodOf(day, period) > last - wanted);
  const first = earliest ? periodOf(earliest.day, period) : last + 1;
  return {
    period,
    numbers: Array.from({ length: last - first + 1 }, (_none, index) => first + index),
    indexOf: (day) => periodOf(day, period) - first,
  };
}

function ratesOf(daily: readonly DailyCalls[], window: Window): Rate[] {
  const byIndex = groupBy(daily, ({ day }) => window.indexOf(day));
  return window.numbers.map((_number, index) => totalOf(byIndex.get(index) ?? []));
}

function totalOf(rows: readonly Omit<Rate, "per100">[]): Rate {
  return rateOf(
    sum(rows, ({ friction }) => friction),
    sum(rows, ({ calls }) => calls),
  );
}

function rateOf(friction: number, calls: number): Rate {
  return { calls, friction, per100: calls === 0 ? null : (friction * 100) / calls };
}

function byFriction(a: Series, b: Series): number {
  return b.friction - a.friction || b.calls - a.calls || ((a.name ?? "") < (b.name ?? "") ? -1 : 1);
}

/** Whether a cluster is new or regressed is judged on its whole past, also where `since` hides that. */
function followClusters(
  context: Context,
  selection: Selection,
  window: Window,
  rates: readonly Rate[],
): { series: ClusterSeries[]; arrivals: string[][]; returns: string[][] } {
  const series: ClusterSeries[] = [];
  const [arrivals, returns] = [rates.map((): string[] => []), rates.map((): string[] => [])];
  const indexOf = ({ startedAt }: { startedAt: number }): number =>
    startedAt < (selection.since ?? 0) ? -1 : window.indexOf(dayOf(startedAt));
  const allCalls = totalOf(rates).calls;
  const reach = new CurrentReach(context);

  for (const { cluster, members, fixes } of readClusters(context.store, { ...selection, since: null }, reach)) {
    const shown = members.map(indexOf).filter((index) => index >= 0 && index < rates.length);
    if (cluster.nature !== "friction" || cluster.state === "ignored" || shown.length === 0) continue;
    const arrival = indexOf(members[0]);
    const comeback = members[standingsOf(members, fixes, reach).indexOf("returned")];
    arrivals[arrival]?.push(cluster.id);
    if (comeback) returns[indexOf(comeback)]?.push(cluster.id);
    const isNew = arrival >= Math.max(0, rates.length - NEW_FOR[window.period]);
    const byIndex = groupBy(shown, (index) => index);
    series.push({
      id: cluster.id,
      name: cluster.title,
      mark: cluster.state === "regressed" || cluster.state === "fixed" ? cluster.state : isNew ? "new" : null,
      ...rateOf(shown.length, allCalls),
      rates: rates.map(({ calls }, index) => rateOf(byIndex.get(index)?.length ?? 0, calls).per100),
    });
  }
  return { series, arrivals, returns };
}

function readEpisodeTotals(store: Store, selection: Selection, window: Window): EpisodeTotals[] {
  const byIndex = groupBy(store.activity.dailyEpisodes(selection), ({ day }) => Math.max(window.indexOf(day), -1));
  const running = { episodes: 0, fails: 0 };
  const add = (index: number): number => {
    const rows = byIndex.get(index) ?? [];
    const episodes = sum(rows, (row) => row.episodes);
    running.episodes += episodes;
    running.fails += sum(rows, (row) => row.fails);
    return episodes;
  };
  add(-1);
  return window.numbers.map((number, index) => {
    const added = add(index);
    return totalsAt(startOf(number, window.period), running, added);
  });
}
