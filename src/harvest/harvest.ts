import { closeSync, openSync } from "node:fs";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { LABEL_VERSION } from "../label/call.js";
import { sum } from "../model/collections.js";
import { messageOf } from "../model/errors.js";
import type { Machine } from "../model/machine.js";
import type { FileStamp } from "../store/cursors.js";
import type { Store } from "../store/store.js";
import { projectOf } from "../system/project.js";
import { Batch } from "./batch.js";
import { clientFolders, findTranscripts, givenFolders, type TranscriptFile } from "./discover.js";
import { type ReadContext, readTranscript } from "./read-file.js";
import { relabelStaleEpisodes } from "./relabel.js";
import type { HarvestProgress, HarvestReport, Problem } from "./report.js";

const MAX_LISTED_PROBLEMS = 100;
const PROGRESS_STEP_BYTES = 1024 * 1024;

export interface HarvestOptions {
  /** Transcripts, or folders to search at any depth. By default, every client's own folders. */
  readonly paths?: readonly string[];
  readonly onProgress?: (progress: HarvestProgress) => void;
}

/** Stores what is new. Labels and clusters are current when it returns. */
export async function harvest(store: Store, machine: Machine, options: HarvestOptions = {}): Promise<HarvestReport> {
  const problems: Problem[] = [];
  let problemCount = 0;
  const onProblem = (problem: Problem): void => {
    if (problemCount++ < MAX_LISTED_PROBLEMS) problems.push(problem);
  };

  const searched = options.paths?.length ? givenFolders(options.paths) : clientFolders(machine);
  const files = findTranscripts(
    searched.flatMap((folder) => (folder.exists ? folder.path : [])),
    onProblem,
  );
  const stamps = store.cursors.stamps();
  const changed = files.filter((file) => hasChanged(file, stamps.get(file.path)));
  const bytesToRead = sum(changed, (file) => newBytesIn(file, stamps.get(file.path)));

  let bytesRead = 0;
  let bytesReported = 0;
  const context: ReadContext = {
    batch: new Batch(store),
    projectOf: (directory) => projectOf(directory, machine.userHome),
    onProblem,
    onBytes(count) {
      bytesRead += count;
      if (bytesRead - bytesReported < PROGRESS_STEP_BYTES) return;
      bytesReported = bytesRead;
      options.onProgress?.({ bytesRead, bytesToRead: Math.max(bytesToRead, bytesRead) });
    },
  };
  const claimedBy = new Map([...stamps].map(([path, stamp]) => [path, stamp.agent]));
  for (const file of changed) {
    const fd = openTranscript(file, onProblem);
    if (fd === null) continue;
    try {
      claimedBy.set(file.path, readTranscript(fd, file, store.cursors.find(file.path), context));
    } finally {
      closeSync(fd);
    }
    await yieldToEventLoop();
  }
  context.batch.commit();
  relabelStaleEpisodes(store);

  const unrecognised = files.flatMap(({ path, size }) => (size > 0 && claimedBy.get(path) === null ? path : []));
  return {
    searched,
    filesFound: files.length,
    filesRead: changed.length,
    bytesRead,
    unrecognised,
    problems,
    problemCount,
  };
}

function hasChanged(file: TranscriptFile, stamp: FileStamp | undefined): boolean {
  return stamp?.size !== file.size || stamp.modifiedAt !== file.modifiedAt || stamp.labelVersion !== LABEL_VERSION;
}

function newBytesIn(file: TranscriptFile, stamp: FileStamp | undefined): number {
  return stamp?.labelVersion === LABEL_VERSION && stamp.size < file.size ? file.size - stamp.size : file.size;
}

function openTranscript({ path }: TranscriptFile, onProblem: (problem: Problem) => void): number | null {
  try {
    return openSync(path, "r");
  } catch (error) {
    onProblem({ path, line: null, message: `cannot be read: ${messageOf(error)}` });
    return null;
  }
}
