import type { WorkerOptions, WorkerReport } from "../../measure/runs/worker/options.js";
import type { Workspace } from "../../platform/context.js";

/** Lends this machine to the trials and learning runs of others. */
export class Fleet {
  readonly #workspace: () => Workspace;

  constructor(workspace: () => Workspace) {
    this.#workspace = workspace;
  }

  /** Takes jobs from a queue until `options.signal` is aborted. */
  async work(options: WorkerOptions): Promise<WorkerReport> {
    const { work } = await import("../../measure/runs/worker/worker.js");
    return work(this.#workspace(), options);
  }
}
