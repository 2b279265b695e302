import { rate, sparkline } from "../../core/model/format.js";
import { count, grouped } from "../../core/model/text.js";
import type { ClusterSeries, Series, Trend, TrendPoint } from "../../report/queries/trend.js";
import type { TrendReport } from "../../workflows/api/flywheel.js";
import type { OldHistory } from "../../workflows/prototype/history.js";
import { bold, cyan, dim, green, hanging, nextSteps, oneLine, table, yellow } from "../terminal.js";
import { renderEmptyStore } from "./figures.js";

export const BREAKDOWNS = { cluster: "clusters", project: "projects", client: "clients", model: "models" } as const;

type Breakdown = keyof typeof BREAKDOWNS;

export interface TrendView {
  readonly by?: Breakdown;
  readonly top?: number;
}

/** With fewer calls, one failure moves the rate by more than two. */
const FEW_CALLS = 50;
const LISTED_NEW = 3;
const BAR_WIDTH = 20;
const PAINT = { new: cyan, regressed: yellow, fixed: green };

export function renderTrend(trend: TrendReport, { by, top = by ? 25 : 5 }: TrendView): string[] {
  const history = trend.history?.points.length ? renderHistory(trend.history) : [];
  if (trend.points.length === 0) return history.length > 0 ? history : renderEmptyStore("calls");
  const worst = trend.clusters.find(({ mark }) => mark === "regressed") ?? trend.clusters[0];
  const breakdowns = by ? [by] : (Object.keys(BREAKDOWNS) as Breakdown[]);
  return [
    ...renderHeadline(trend),
    ...(by ? [] : ["", ...renderPoints(trend)]),
    ...breakdowns.flatMap((breakdown) => renderBreakdown(trend, breakdown, top)),
    ...(history.length > 0 ? ["", ...history] : []),
    ...nextSteps(worst !== undefined && [`show ${worst.id}`, "see the evidence"]),
  ];
}

function renderHeadline({ period, points, summary, earlierCalls }: Trend): string[] {
  const span = `${count(points.length, period)} from ${points[0]?.date}`;
  return [
    hanging("", `${bold(`${rate(summary.per100)} of every hundred calls failed avoidably`)} in the ${span}.`),
    `${summary.sparkline}  ${dim(`${grouped(summary.friction)} of ${count(summary.calls, "call")}`)}`,
    ...(earlierCalls > 0
      ? [dim(`${count(earlierCalls, "older call")} left out: --last or --since goes further back.`)]
      : []),
  ];
}

function renderPoints({ period, points }: Trend): string[] {
  const active = points.filter(({ calls }) => calls > 0);
  const highest = Math.max(...active.map(({ per100 }) => per100 ?? 0));
  const row = ({ date, calls, friction, per100, newClusters, regressedClusters }: TrendPoint): string[] => {
    const bar = "█".repeat(friction > 0 ? Math.ceil(((per100 ?? 0) / highest) * BAR_WIDTH) : 0);
    const marks = [
      ...(newClusters.length > 0 ? [`${grouped(newClusters.length)} new`] : []),
      ...(regressedClusters.length > 0 ? [yellow(`${grouped(regressedClusters.length)} regressed`)] : []),
      ...(calls < FEW_CALLS ? [dim("few calls")] : []),
    ];
    return [
      date,
      grouped(calls),
      grouped(friction),
      rate(per100),
      calls < FEW_CALLS ? dim(bar) : bar,
      marks.join(", "),
    ];
  };
  const header = [period === "day" ? "DAY" : "WEEK OF", "CALLS", "AVOIDABLE", "PER 100", "", "CLUSTERS"];
  return table([header.map(dim), ...active.map(row)], [1, 2, 3]);
}

function renderBreakdown(trend: Trend, breakdown: Breakdown, top: number): string[] {
  const all: readonly (Series | ClusterSeries)[] = trend[BREAKDOWNS[breakdown]];
  const marked = (wanted: ClusterSeries["mark"]): Series[] =>
    all.filter((each) => "mark" in each && each.mark === wanted);
  // New and regressed clusters are listed however small they are.
  const wanted = new Set([...all.slice(0, top), ...marked("regressed"), ...marked("new").slice(0, LISTED_NEW)]);
  const shown = all.filter((each) => wanted.has(each));
  if (shown.length === 0) return [];
  const rows = shown.map((each) => [sparkline(each.rates), grouped(each.friction), rate(each.per100), describe(each)]);
  const more = all.length - shown.length;
  return [
    "",
    ...table([[bold(`By ${breakdown}`), dim("AVOIDABLE"), dim("PER 100"), ""], ...rows], [1, 2]),
    ...(more > 0 ? [dim(`And ${grouped(more)} more.`)] : []),
  ];
}

function describe(series: Series | ClusterSeries): string {
  if (!("id" in series)) return series.name === null ? dim("not recorded") : oneLine(series.name);
  const mark = series.mark ? `${PAINT[series.mark](`[${series.mark}]`)} ` : "";
  return `${mark}${oneLine(series.name)}  ${dim(series.id)}`;
}

function renderHistory({ points, summary }: OldHistory): string[] {
  const rows = points.map(({ date, episodes, newEpisodes, failRate }) => [
    date,
    grouped(episodes),
    grouped(newEpisodes),
    `${(failRate * 100).toFixed(1)}%`,
  ]);
  return [
    `${bold("Episodes that flywheel 0.1 recorded")}  ${summary.sparkline}`,
    ...table([["DAY", "EPISODES", "NEW", "FAILED"].map(dim), ...rows], [1, 2]),
  ];
}
