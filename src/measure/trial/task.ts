import type { CompletedResult, RunFailure, Task } from "../../core/model/run.js";
import type { LeftOut, TrialTask } from "../../core/model/trial.js";
import { safeExcerpt } from "../../core/redact/excerpt.js";
import type { Snapshots } from "../runs/snapshots.js";

const SHOWN_PROMPT = 200;

/** A task that may be run. Its files are made only when its turn comes, since most trials stop early. */
export interface CandidateTask {
  readonly about: TrialTask;
  /** Makes the task's files. A string says why it must be left out after all. */
  prepare(snapshots: Snapshots): Promise<Task | string>;
  didJob(result: CompletedResult): boolean;
  /** Which failures count. By default, those that belong to the cluster. */
  counts?(failure: RunFailure): boolean;
}

export interface CandidateTasks {
  readonly candidates: readonly CandidateTask[];
  readonly leftOut: readonly LeftOut[];
}

export function shownPrompt(prompt: string): string {
  return safeExcerpt(prompt, SHOWN_PROMPT);
}
