import { distinct, groupBy, sum } from "../../core/model/collections.js";
import type { LearningRun, LessonTally, Spread, Study, SweepRow } from "../../core/model/learning.js";

type Finished = LearningRun & { readonly baseline: number; readonly final: number };

/** The spread over replicates for each K, and how often each lesson was kept. Only finished runs count. */
export function studyOf(replicates: readonly LearningRun[], planned: number): Study {
  const finished = replicates.filter((run): run is Finished => run.baseline !== null && run.final !== null);
  const sweep = [...groupBy(finished, ({ rollouts }) => rollouts).values()].map(rowOf);
  return { planned, replicates, sweep, lessons: talliesOf(finished) };
}

function rowOf(runs: readonly [Finished, ...Finished[]]): SweepRow {
  return {
    rollouts: runs[0].rollouts,
    replicates: runs.length,
    baseline: spreadOf(runs.map(({ baseline }) => baseline)),
    final: spreadOf(runs.map(({ final }) => final)),
    gain: spreadOf(runs.map(({ baseline, final }) => final - baseline)),
    lessonsKept: spreadOf(runs.map(({ lessons }) => lessons.filter(({ kept }) => kept).length)),
    runs: spreadOf(runs.map((run) => run.runs)),
  };
}

function spreadOf(values: readonly number[]): Spread {
  const mean = sum(values, (value) => value) / values.length;
  const squares = sum(values, (value) => (value - mean) ** 2);
  const deviation = values.length > 1 ? Math.sqrt(squares / (values.length - 1)) : null;
  return { mean, deviation, min: Math.min(...values), max: Math.max(...values) };
}

function talliesOf(runs: readonly LearningRun[]): LessonTally[] {
  const lessons = runs.flatMap(({ id, lessons: own }) => own.map((lesson) => ({ ...lesson, run: id })));
  const tallies = [...groupBy(lessons, ({ failure }) => failure.id)].map(([failure, tried]) => {
    const kept = tried.filter((lesson) => lesson.kept);
    return {
      failure,
      message: tried[0].failure.message,
      tried: distinct(tried.map(({ run }) => run)).length,
      kept: distinct(kept.map(({ run }) => run)).length,
      texts: distinct(kept.map(({ text }) => text)),
    };
  });
  return tallies.sort((a, b) => b.kept - a.kept || b.tried - a.tried);
}
