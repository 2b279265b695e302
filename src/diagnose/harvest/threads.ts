import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { packagePath } from "../../platform/system/package.js";

/** It is kept on the global object because the CLI's launcher and its bundle share no module. */
const SPARE = Symbol.for("flywheel.spareThread");
const shared = globalThis as { [SPARE]?: Worker };

const OPTIONS = {
  // The host program's own flags, such as a loader, are not for this script.
  execArgv: [],
  // Nearly all that it makes is dead by the next line, so half the usual room will do.
  resourceLimits: { maxYoungGenerationSizeMb: 24 },
};

/** A thread takes as long to load as the CLI does, so the launcher starts one first. Unused, it holds nothing up. */
export function startSpareThread(): void {
  if (availableParallelism() === 1) return;
  shared[SPARE] = takeThread();
  shared[SPARE].unref();
}

/** A thread that waits to be posted its assignment. */
export function takeThread(): Worker {
  const thread = shared[SPARE] ?? new Worker(packagePath("dist", "harvest-worker.cjs"), OPTIONS);
  delete shared[SPARE];
  thread.ref();
  return thread;
}
