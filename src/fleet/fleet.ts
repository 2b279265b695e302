import type { Workspace } from "../store/workspace.js";
import type { WorkerOptions, WorkerReport } from "./options.js";

/** Lends this machine to the trials and learning runs of others. */
export class Fleet {
  readonly #workspace: () => Workspace;

  constructor(workspace: () => Workspace) {
    this.#workspace = workspace;
  }

  /** Takes jobs from a queue until `options.signal` is aborted. */
  async work(options: WorkerOptions): Promise<WorkerReport> {
    const { work } = await import("./worker.js");
    return work(this.#workspace(), options);
  }
}
