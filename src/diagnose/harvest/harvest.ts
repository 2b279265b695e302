import { sum } from "../../core/model/collections.js";
import type { Machine } from "../../core/model/machine.js";
import { isWithin } from "../../core/model/paths.js";
import { readConfig } from "../../platform/config/config.js";
import { saveGivenPaths } from "../../platform/home/given-paths.js";
import { homePath } from "../../platform/home/layout.js";
import type { Store } from "../../platform/store/store.js";
import type { FileStamp } from "../../platform/store/tables/cursors.js";
import { labelVersionWith } from "../label/version.js";
import { clientFolders, findTranscripts, givenFolders, isCompanion, type TranscriptFile } from "./discover.js";
import { readInOrder } from "./pool.js";
import {
  addProblem,
  addTotals,
  emptyTotals,
  type HarvestProgress,
  type HarvestReport,
  type Problem,
} from "./report.js";
import { labelFromVerifiers } from "./verifiers.js";
import { attributeWorktrees } from "./worktrees.js";
import { BatchWriter } from "./writer.js";

export interface HarvestOptions {
  /** Transcripts, or folders to search at any depth. By default, every client's own folders. */
  readonly paths?: readonly string[];
  /** Reads only so many of the files that have changed. The next run goes on with the others. */
  readonly limit?: number | undefined;
  readonly onProgress?: (progress: HarvestProgress) => void;
}

/** Stores what is new. Labels and clusters are current when it returns. */
export async function harvest(store: Store, machine: Machine, options: HarvestOptions = {}): Promise<HarvestReport> {
  const settings = { userHome: machine.userHome, userRules: readConfig(store.home).rules };
  const labelVersion = labelVersionWith(settings.userRules);
  const totals = emptyTotals();
  const onProblem = (problem: Problem): void => addProblem(totals, problem);
  const searched = options.paths?.length ? givenFolders(options.paths) : clientFolders(machine);
  const roots = searched.flatMap((folder) => (folder.exists ? folder.path : []));
  const own = [store.home, store.path, homePath(store.home, "copies"), homePath(store.home, "damaged")];
  const files = findTranscripts(roots, own, onProblem);
  if (store.isLive) saveGivenPaths(store.home, outsideClientFolders(roots, machine));
  const stampOf = store.cursors.stamps();
  const current = (stamp?: FileStamp): FileStamp | undefined =>
    stamp?.labelVersion === labelVersion ? stamp : undefined;
  const stamps = new Map(files.map(({ path }) => [path, current(stampOf(path))]));
  const changed = files.filter((file) => hasChanged(file, stamps.get(file.path))).slice(0, options.limit);
  const bytesToRead = sum(changed, (file) => newBytesIn(file, stamps.get(file.path)));
  const jobs = changed.map((file) => ({
    file,
    saved: stamps.get(file.path) ? store.cursors.find(file.path) : null,
  }));

  const writer = new BatchWriter(store);
  const claimedBy = new Map([...stamps].map(([path, stamp]) => [path, stamp?.agent]));
  for await (const batch of readInOrder(jobs, settings, bytesToRead)) {
    writer.add(batch);
    if (batch.cursor) claimedBy.set(batch.cursor.path, batch.cursor.agent);
    addTotals(totals, batch.totals);
    options.onProgress?.({ bytesRead: totals.bytesRead, bytesToRead: Math.max(bytesToRead, totals.bytesRead) });
  }
  writer.finish();
  attributeWorktrees(store, machine);
  labelFromVerifiers(store, files, (path) => claimedBy.get(path), onProblem);

  const troubled = new Set(totals.problems.map(({ path }) => path));
  const isUnrecognised = ({ path, size }: TranscriptFile): boolean =>
    size > 0 && claimedBy.get(path) === null && !isCompanion(path) && !troubled.has(path);
  return {
    searched,
    filesFound: files.length,
    filesRead: changed.length,
    bytesRead: totals.bytesRead,
    unrecognised: files.filter(isUnrecognised).map(({ path }) => path),
    unknownRecords: [...totals.unknownRecords.values()].sort((a, b) => b.count - a.count),
    problems: totals.problems,
    problemCount: totals.problemCount,
  };
}

function outsideClientFolders(paths: readonly string[], machine: Machine): string[] {
  const usual = clientFolders(machine);
  return paths.filter((path) => !usual.some((folder) => isWithin(folder.path, path)));
}

function hasChanged(file: TranscriptFile, stamp: FileStamp | undefined): boolean {
  return stamp?.size !== file.size || stamp.modifiedAt !== file.modifiedAt;
}

function newBytesIn(file: TranscriptFile, stamp: FileStamp | undefined): number {
  return stamp && stamp.size < file.size ? file.size - stamp.size : file.size;
}
