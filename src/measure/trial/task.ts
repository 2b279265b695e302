import { groupBy } from "../../core/model/collections.js";
import { hashValue } from "../../core/model/hash.js";
import type { CompletedResult, RunFailure, Task } from "../../core/model/run.js";
import type { LeftOut, Trial, TrialTask } from "../../core/model/trial.js";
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

/**
 * Picks the next task: the one with the fewest pairs, and among equals by a hash. Results play no part, so a trial that
 * is resumed plans the pairs that it would have planned.
 */
export class TaskScheduler {
  private readonly turns: { readonly candidate: CandidateTask; readonly rank: string; pairs: number }[];

  constructor(
    candidates: readonly CandidateTask[],
    trial: Trial,
    private readonly repeats = Number.POSITIVE_INFINITY,
  ) {
    const done = groupBy([...trial.pairs, ...trial.voidPairs], ({ task }) => task);
    this.turns = candidates.map((candidate) => {
      const { id } = candidate.about;
      return { candidate, rank: hashValue([trial.id, id]), pairs: done.get(id)?.length ?? 0 };
    });
  }

  get tasks(): TrialTask[] {
    return this.turns.map(({ candidate }) => candidate.about);
  }

  /** Those that have a turn left, the next one first. */
  get upcoming(): CandidateTask[] {
    this.turns.sort((a, b) => a.pairs - b.pairs || (a.rank < b.rank ? -1 : 1));
    return this.turns.filter(({ pairs }) => pairs < this.repeats).map(({ candidate }) => candidate);
  }

  take(candidate: CandidateTask): void {
    for (const turn of this.turns) if (turn.candidate === candidate) turn.pairs++;
  }

  drop(candidate: CandidateTask): void {
    this.turns.splice(
      this.turns.findIndex((turn) => turn.candidate === candidate),
      1,
    );
  }
}
