import { resolve } from "node:path";
import { sum } from "../../core/model/collections.js";
import type { Outcome } from "../../core/model/episode.js";
import { FlywheelError } from "../../core/model/errors.js";
import { asString, type JsonObject } from "../../core/model/json.js";
import { safeJson, safeName } from "../../core/redact/excerpt.js";
import { createReadContext, type ReadContext, Reading } from "../../diagnose/harvest/reading.js";
import { addProblem, emptyTotals, type Problem } from "../../diagnose/harvest/report.js";
import { finishIntake, saveBatches } from "../../diagnose/harvest/writer.js";
import { readConfig } from "../../platform/config/config.js";
import type { Context } from "../../platform/context.js";
import type { Store } from "../../platform/store/store.js";
import type { ImportedKind, ImportedSpan } from "../../platform/store/tables/imports.js";
import { goldLabelOf, OLD_EPISODES, spanOf } from "./episode.js";
import { OldHome } from "./files.js";

/** What the old home holds. Importing it again gives the same figures, and adds nothing to the store. */
export interface ImportReport {
  readonly from: string;
  readonly episodes: number;
  readonly goldLabels: number;
  readonly records: Readonly<Record<ImportedKind, number>>;
  /** The first hundred, of `problemCount`. */
  readonly problems: readonly Problem[];
  readonly problemCount: number;
}

const EPISODES_PER_TRANSACTION = 500;

interface Counts {
  episodes: number;
  goldLabels: number;
  readonly records: Record<ImportedKind, number>;
}

/** Takes in a flywheel 0.1 home, which it only reads. It never opens the scripts in `trials`, nor `daytona.env`. */
export function importOldHome({ store, machine }: Context, folder: string): ImportReport {
  const totals = emptyTotals();
  const home = new OldHome(resolve(folder), (problem) => addProblem(totals, problem));
  const keep = (kind: ImportedKind, ...names: string[]): number =>
    sum(
      names.flatMap((name) => home.files(name)),
      (path) => keepRecords(store, kind, home.records(path)),
    );
  const records = {
    history: keep("history", "history.jsonl"),
    ledger: keep("ledger", "ledger.jsonl"),
    queue: keep("queue", "review-queue"),
    patch: keep("patch", "patches"),
    attestation: keep("attestation", "attestations.jsonl"),
    capture: keep("capture", "live-capture.jsonl.1", "live-capture.jsonl"),
    trial: keep("trial", "daytona"),
  };
  const episodeFiles = home.files("episodes");
  if (episodeFiles.length === 0 && totals.problemCount === 0 && !Object.values(records).some(Boolean)) {
    const remedy = "Give the folder that holds its `episodes` folder, usually ~/.flywheel.";
    throw new FlywheelError("not_found", `There is nothing of flywheel 0.1 in ${home.folder}.`, remedy);
  }

  const counts: Counts = { episodes: 0, goldLabels: 0, records };
  const readContext = createReadContext({ userHome: machine.userHome, userRules: readConfig(store.home).rules });
  for (const path of episodeFiles) importEpisodes(store, home, path, readContext, counts);
  finishIntake(store);
  return { from: home.folder, ...counts, problems: totals.problems, problemCount: totals.problemCount };
}

function importEpisodes(store: Store, home: OldHome, path: string, readContext: ReadContext, counts: Counts): void {
  const reading = new Reading({ path, size: 0, modifiedAt: 0 }, readContext);
  const waiting: [ImportedSpan, Outcome | null][] = [];
  const commit = (): void =>
    store.transaction(() => {
      saveBatches(store, [reading.takeBatch(null)]);
      for (const [span, gold] of waiting.splice(0)) {
        if (!store.forgotten.covers({ session: span.session })) store.imports.addSpan(span);
        if (gold) store.episodes.setGoldLabel(span.episode, gold);
      }
    });

  reading.begin(OLD_EPISODES);
  for (const record of home.records(path)) {
    const span = spanOf(record);
    if (!span) {
      // The results of trials claim to be episodes, but have no session and no steps.
      counts.records.trial += keepRecords(store, "trial", [record]);
      continue;
    }
    const gold = goldLabelOf(record);
    counts.episodes++;
    if (gold) counts.goldLabels++;
    reading.take(record);
    if (waiting.push([span, gold]) === EPISODES_PER_TRANSACTION || reading.isFull) commit();
  }
  commit();
}

const RECORDS_PER_TRANSACTION = 2_000;

/** Keeps records that nothing here acts on, but that cannot be made again. Says how many there were. */
function keepRecords(store: Store, kind: ImportedKind, records: Iterable<JsonObject>): number {
  let count = 0;
  const waiting: JsonObject[] = [];
  const commit = (): void =>
    store.transaction(() => {
      for (const record of waiting.splice(0)) keepRecord(store, kind, record);
    });
  for (const record of records) {
    // In a ledger that both programs wrote to, the rows with a `format` are ours.
    if (kind === "ledger" && "format" in record) continue;
    count++;
    if (waiting.push(record) === RECORDS_PER_TRANSACTION) commit();
  }
  commit();
  return count;
}

function keepRecord(store: Store, kind: ImportedKind, record: JsonObject): void {
  const owner = { session: asString(record.session_id), project: safeName(asString(record.target ?? record.cwd)) };
  if (!store.forgotten.covers(owner)) store.imports.addRecord({ kind, content: safeJson(record) }, owner);
}
