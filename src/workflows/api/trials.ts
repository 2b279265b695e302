import type { Trial } from "../../core/model/trial.js";
import type { TrialOptions } from "../../measure/trial/options.js";
import type { TrialPlan } from "../../measure/trial/plan.js";
import type { RunTrialOptions, TrialReport } from "../../measure/trial/run.js";
import { planTrial, runTrial } from "../../measure/trial/run.js";
import { Section } from "./section.js";

/** Runs an agent on the same tasks with and without a fix. */
export class Trials extends Section {
  /** The tasks, and how many runs and dollars a verdict is likely to take. It runs nothing. */
  async plan(options: TrialOptions): Promise<TrialPlan> {
    return planTrial(this.context(), options);
  }

  /** Begins a trial, or goes on with it. For a real agent it throws `needs_approval` unless a person has `approved`. */
  async run(options: RunTrialOptions): Promise<TrialReport> {
    return runTrial(this.context(), options);
  }

  /** Newest first. */
  list(): Trial[] {
    return this.context().store.trials.list();
  }

  find(id: string): Trial {
    return this.context().store.trials.named(id);
  }
}
