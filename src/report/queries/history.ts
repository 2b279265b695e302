import { groupBy, sum } from "../../core/model/collections.js";
import { asNumber, asTime, type JsonObject } from "../../core/model/json.js";
import { DAY_MS } from "../../core/model/periods.js";
import { sparkline } from "../../core/model/sparkline.js";
import type { Store } from "../../platform/store/store.js";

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

/** What flywheel 0.1 recorded. It counted no calls, so it cannot be part of the friction figures. */
export interface OldHistory {
  readonly points: readonly EpisodeTotals[];
  readonly summary: HistorySummary;
  /** Rows that lack a time or a count. */
  readonly unusable: number;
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

export function importedHistory(store: Store): OldHistory | null {
  const records = store.activity.importedHistory();
  return records.length > 0 ? oldHistoryOf(records) : null;
}

/** The last row of each day stands for that day. */
export function oldHistoryOf(records: readonly JsonObject[]): OldHistory {
  const rows = records.flatMap((record) => {
    const [at, episodes, fails] = [asTime(record.ts), asNumber(record.episodes), asNumber(record.fail_labels)];
    const ts: string | null = at === null ? null : new Date(at).toJSON();
    return ts === null || episodes === null || fails === null ? [] : { ts, episodes, fails };
  });
  rows.sort((a, b) => Date.parse(a.ts) - Date.parse(b.ts));
  const days = [...groupBy(rows, ({ ts }) => ts.slice(0, 10)).values()].flatMap((day) => day.slice(-1));
  const points = days.map((row, index) => totalsAt(row.ts, row, row.episodes - (days[index - 1] ?? row).episodes));
  return { points, summary: summariseTotals(points), unusable: records.length - rows.length };
}
