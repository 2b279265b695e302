import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { groupBy } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import { asNumber, asTime, type JsonObject } from "../../core/model/json.js";
import type { Problem } from "../../diagnose/harvest/report.js";
import type { Store } from "../../platform/store/store.js";
import {
  type EpisodeTotals,
  type HistorySummary,
  summariseTotals,
  totalsAt,
} from "../../report/queries/episode-totals.js";
import { OldHome } from "./files.js";

/** What flywheel 0.1 recorded. It counted no calls, so it cannot be part of the friction figures. */
export interface OldHistory {
  readonly points: readonly EpisodeTotals[];
  readonly summary: HistorySummary;
  /** Rows that lack a time or a count. */
  readonly unusable: number;
}

/** Reads a `history.jsonl` of flywheel 0.1, and stores nothing. Null if there is no such file. */
export function readOldHistory(file: string): OldHistory | null {
  const path = resolve(file);
  if (!existsSync(path)) return null;
  if (!statSync(path).isFile())
    throw new FlywheelError("bad_input", `${path} is not a file.`, "Give the `history.jsonl` that flywheel 0.1 wrote.");
  const problems: Problem[] = [];
  const history = oldHistoryOf([...new OldHome(path, (problem) => problems.push(problem)).records(path)]);
  const ofWholeFile = problems.find(({ line }) => line === null);
  if (ofWholeFile) throw new FlywheelError("bad_input", `${path}: ${ofWholeFile.message}.`, "Check the file.");
  return { ...history, unusable: history.unusable + problems.length };
}

export function importedHistory(store: Store): OldHistory | null {
  const records = store.imports.history();
  return records.length > 0 ? oldHistoryOf(records) : null;
}

/** The last row of each day stands for that day. */
function oldHistoryOf(records: readonly JsonObject[]): OldHistory {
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
