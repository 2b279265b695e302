import type { BlameOptions, BlameReport } from "../../measure/blame/blame.js";
import { blameRun } from "../../measure/blame/blame.js";
import { detailOf, listRuns, type RunDetail, type RunEpisode, type RunFilter } from "../../measure/blame/episodes.js";
import { Section } from "./section.js";

/** The agent runs of trials and of learning, and the step that sank one. */
export class Runs extends Section {
  /** Newest first. */
  list(filter: RunFilter = {}): RunEpisode[] {
    return listRuns(this.context().store, filter);
  }

  /** Takes the run's id, or the start of it. */
  show(run: string): RunDetail {
    const { store } = this.context();
    return detailOf(store, store.runs.named(run));
  }

  /** Finds the step of a failed run after which its agent can no longer pass. It runs that agent several times. */
  async blame(run: string, options: BlameOptions = {}): Promise<BlameReport> {
    const context = this.context();
    return blameRun(context, context.store.runs.named(run), options);
  }
}
