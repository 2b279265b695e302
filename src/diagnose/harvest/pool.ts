import { availableParallelism } from "node:os";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { packagePath } from "../../platform/system/package.js";
import { type Assignment, backlogIndexOf, type Job, type JobResult, MAX_BACKLOG, runJobs } from "./jobs.js";
import { isLast, type ReadBatch, type ReadSettings } from "./reading.js";

/** One thread reads this much in the time that another takes to get going. */
const BYTES_PER_THREAD = 24 * 1024 * 1024;
/** One thread writes the store, and it cannot keep up with more readers than this. */
const MAX_THREADS = 3;

/**
 * Reads the files on as many threads as their size justifies, this one included. Batches come in the order of the jobs, whoever
 * read them, so the store is the same as if one thread had done it all.
 */
export async function* readInOrder(
  jobs: readonly Job[],
  settings: ReadSettings,
  bytes: number,
): AsyncGenerator<ReadBatch> {
  const helpers =
    Math.min(availableParallelism(), MAX_THREADS, jobs.length, 1 + Math.floor(bytes / BYTES_PER_THREAD)) - 1;
  const counters = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT * backlogIndexOf(MAX_THREADS)));
  const queue = new ResultQueue();
  const workers = Array.from({ length: helpers }, (_none, index) =>
    startWorker({ jobs, settings, counters, thread: index + 1 }, queue),
  );
  const own = runJobs({ jobs, settings, counters, thread: 0 });
  try {
    for (let job = 0; job < jobs.length; ) {
      const due = queue.take(job);
      if (due) {
        Atomics.sub(counters, backlogIndexOf(due.thread), due.batch.weight);
        Atomics.notify(counters, backlogIndexOf(due.thread));
        yield due.batch;
        if (isLast(due.batch)) job++;
        continue;
      }
      const read = Atomics.load(counters, backlogIndexOf(0)) > MAX_BACKLOG ? undefined : own.next().value;
      if (read) queue.put(read);
      await (read ? yieldToEventLoop() : queue.arrival());
    }
  } finally {
    own.return(undefined);
    await Promise.all(workers.map((worker) => worker.terminate()));
  }
}

function startWorker(assignment: Assignment, queue: ResultQueue): Worker {
  const worker = new Worker(packagePath("dist", "harvest-worker.cjs"), {
    workerData: assignment,
    // The host program's own flags, such as a loader, are not for this script.
    execArgv: [],
    // Nearly all that it allocates is garbage by the next line, so half the usual space will do.
    resourceLimits: { maxYoungGenerationSizeMb: 24 },
  });
  return worker.on("message", (result: JobResult) => queue.put(result)).on("error", (error) => queue.fail(error));
}

/** The threads' batches, held until their job is the next to be stored. */
class ResultQueue {
  private readonly byJob = new Map<number, JobResult[]>();
  private failure: Error | null = null;
  private wake: (() => void) | null = null;

  put(result: JobResult): void {
    this.byJob.set(result.job, [...(this.byJob.get(result.job) ?? []), result]);
    this.wake?.();
  }

  fail(error: Error): void {
    this.failure = error;
    this.wake?.();
  }

  take(job: number): JobResult | undefined {
    if (this.failure) throw this.failure;
    const waiting = this.byJob.get(job);
    if (waiting?.length === 1) this.byJob.delete(job);
    return waiting?.shift();
  }

  arrival(): Promise<void> {
    return new Promise((resolve) => {
      this.wake = resolve;
    });
  }
}
