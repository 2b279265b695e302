import type { WorkerOptions, WorkerReport } from "../../measure/runs/worker/options.js";
import type { Context } from "../../platform/context.js";

/** Lends this machine to the trials and learning runs of others. */
export class Fleet {
  readonly #context: () => Context;

  constructor(context: () => Context) {
    this.#context = context;
  }

  /** Takes jobs from a queue until `options.signal` is aborted. */
  async work(options: WorkerOptions): Promise<WorkerReport> {
    const { work } = await import("../../measure/runs/worker/worker.js");
    return work(this.#context(), options);
  }
}
