import type { WorkerOptions, WorkerReport } from "../../measure/runs/worker/options.js";
import { Section } from "./section.js";

/** Lends this machine to the trials and learning runs of others. */
export class Fleet extends Section {
  /** Takes jobs from a queue until `options.signal` is aborted. */
  async work(options: WorkerOptions): Promise<WorkerReport> {
    const { work } = await import("../../measure/runs/worker/worker.js");
    return work(this.context(), options);
  }
}
