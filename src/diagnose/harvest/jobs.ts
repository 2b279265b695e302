import type { Cursor } from "../../platform/store/tables/cursors.js";
import type { TranscriptFile } from "./discover.js";
import { readTranscript } from "./read-file.js";
import { createReadContext, type ReadBatch, type ReadSettings } from "./reading.js";

export interface Job {
  readonly file: TranscriptFile;
  readonly saved: Cursor | null;
}

/** What a thread is given. Every thread has the same jobs, and takes whichever is next. */
export interface Assignment {
  readonly jobs: readonly Job[];
  readonly settings: ReadSettings;
  /** Shared. First the number of jobs taken; then, for each thread, the weight that it has read and is not yet stored. */
  readonly counters: Int32Array;
  readonly thread: number;
}

export interface JobResult {
  readonly job: number;
  readonly thread: number;
  readonly batch: ReadBatch;
}

/** How far a thread may read ahead of the store, in the bytes of its rows. */
export const MAX_BACKLOG = 6 * 1024 * 1024;

export function backlogIndexOf(thread: number): number {
  return 1 + thread;
}

export function* runJobs({ jobs, settings, counters, thread }: Assignment): Generator<JobResult, undefined> {
  const context = createReadContext(settings);
  for (let job = Atomics.add(counters, 0, 1); job < jobs.length; job = Atomics.add(counters, 0, 1)) {
    const { file, saved } = jobs[job] as Job;
    for (const batch of readTranscript(file, saved, context)) {
      Atomics.add(counters, backlogIndexOf(thread), batch.weight);
      yield { job, thread, batch };
    }
  }
}
