import { sum } from "../../core/model/collections.js";
import { sparkline } from "../../core/model/format.js";
import { DAY_MS } from "../../core/model/periods.js";

/** Episode counts over time, under the names that flywheel 0.1's `trend --json` gave them. */

export interface EpisodeTotals {
  readonly ts: string;
  readonly date: string;
  /** All episodes so far, and those of them that are labelled `fail`. */
  readonly episodes: number;
  readonly fails: number;
  /** From 0 to 1. */
  readonly failRate: number;
  readonly newEpisodes: number;
}

export interface HistorySummary {
  readonly firstTs: string | null;
  readonly lastTs: string | null;
  readonly spanDays: number;
  readonly totalEpisodes: number;
  readonly netNewEpisodes: number;
  readonly meanFailRate: number;
  readonly sparkline: string;
}

export function totalsAt(
  ts: string,
  { episodes, fails }: Pick<EpisodeTotals, "episodes" | "fails">,
  newEpisodes: number,
): EpisodeTotals {
  return { ts, date: ts.slice(0, 10), episodes, fails, failRate: episodes > 0 ? fails / episodes : 0, newEpisodes };
}

export function summariseTotals(points: readonly EpisodeTotals[]): HistorySummary {
  const [first, last] = [points[0], points.at(-1)];
  return {
    firstTs: first?.ts ?? null,
    lastTs: last?.ts ?? null,
    spanDays: first && last ? Math.round((Date.parse(last.ts) - Date.parse(first.ts)) / DAY_MS) : 0,
    totalEpisodes: last?.episodes ?? 0,
    netNewEpisodes: sum(points, ({ newEpisodes }) => newEpisodes),
    meanFailRate: sum(points, ({ failRate }) => failRate) / Math.max(points.length, 1),
    sparkline: sparkline(points.map(({ failRate }) => failRate)),
  };
}
