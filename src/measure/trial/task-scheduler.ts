import { groupBy } from "../../core/model/collections.js";
import { hashValue } from "../../core/model/hash.js";
import type { Trial, TrialTask } from "../../core/model/trial.js";
import type { CandidateTask } from "./task.js";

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
