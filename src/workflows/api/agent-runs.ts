import type { LearningRun } from "../../core/model/learning.js";
import type { Trial } from "../../core/model/trial.js";
import { type BlameOptions, type BlameReport, blameRun } from "../../measure/blame/blame.js";
import {
  listRuns,
  type RunDetail,
  type RunEpisode,
  type RunFilter,
  readRunDetail,
} from "../../measure/blame/episodes.js";
import type { WorkerOptions, WorkerReport } from "../../measure/runs/worker/worker.js";
import type { TrialOptions } from "../../measure/trial/options.js";
import type { TrialPlan } from "../../measure/trial/plan.js";
import { planTrial, type RunTrialOptions, runTrial, type TrialReport } from "../../measure/trial/run.js";
import { learn } from "../learn/learn.js";
import type { LearningReport, LearnOptions } from "../learn/options.js";
import { Section } from "./section.js";

/** Runs an agent on the same tasks with and without a fix. */
export class Trials extends Section {
  /** The tasks, and how many runs and dollars a verdict is likely to take. It runs nothing. */
  async plan(options: TrialOptions): Promise<TrialPlan> {
    return planTrial(this.access.context(), options);
  }

  /** Begins a trial, or goes on with it. For a real agent it throws `needs_approval` unless a person has `approved`. */
  async run(options: RunTrialOptions): Promise<TrialReport> {
    return runTrial(this.access.context(), options);
  }

  /** Newest first. */
  list(): Trial[] {
    return this.access.unclustered().store.trials.list();
  }

  find(id: string): Trial {
    return this.access.unclustered().store.trials.named(id);
  }
}

/** Learns lessons from graded rollouts. */
export class Learning extends Section {
  /** Learns on a suite, and queues the kept lessons for review. After a limit or a crash, the same call goes on. */
  async run(options: LearnOptions): Promise<LearningReport> {
    return learn(this.access.context(), options);
  }

  /** Most recently changed first. */
  list(): LearningRun[] {
    return this.access.unclustered().store.learning.list();
  }
}

/** The agent runs of trials and of learning, and the step that sank one. */
export class Runs extends Section {
  /** Newest first. */
  list(filter: RunFilter = {}): RunEpisode[] {
    return listRuns(this.access.unclustered().store, filter);
  }

  /** Takes the run's id, or the start of it. */
  show(run: string): RunDetail {
    const { store } = this.access.unclustered();
    return readRunDetail(store, store.runs.named(run));
  }

  /** Finds the step of a failed run after which its agent can no longer pass. It runs that agent several times. */
  async blame(run: string, options: BlameOptions = {}): Promise<BlameReport> {
    const context = this.access.context();
    return blameRun(context, context.store.runs.named(run), options);
  }
}

/** Lends this machine to the trials and learning runs of others. */
export class Fleet extends Section {
  /** Takes jobs from a queue until `options.signal` is aborted. */
  async work(options: WorkerOptions): Promise<WorkerReport> {
    const { work } = await import("../../measure/runs/worker/worker.js");
    return work(this.access.unclustered(), options);
  }
}
