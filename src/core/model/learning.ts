import type { Estimate } from "./evidence.js";
import type { StoredFix } from "./fix.js";
import type { AgentChoice, BudgetLimit } from "./run.js";

/** A pass rate from 0 to 1 over one run of each task, with its 95% interval. */
export interface Score {
  readonly rate: number;
  readonly interval: Estimate["interval"];
  readonly passed: number;
  readonly tasks: number;
}

/** The estimate from paired runs, and how many it rests on. */
export interface Gain extends Estimate {
  readonly pairs: number;
  readonly tasks: number;
}

export interface Lesson {
  readonly id: string;
  /** Empty if the writer's reply was unusable. */
  readonly text: string;
  readonly kept: boolean;
  /**
   * `refused`: the test did not show that it helps. `dropped`: it helped with its own failure, and then the validation
   * tasks as a whole went worse; or, with no `validation`, the user dropped it. `repeated` and `unusable` replies
   * were not tested.
   */
  readonly outcome: "kept" | "refused" | "dropped" | "repeated" | "unusable";
  readonly round: number;
  /** What it answers, and how many training tasks failed in that way. For one of the user's own, validation tasks. */
  readonly failure: { readonly id: string; readonly message: string; readonly tasks: number };
  /** The hash of the brief, and the runs that it showed. Null for a lesson that the user added. */
  readonly brief: string | null;
  readonly examples: readonly string[];
  readonly validation: Gain | null;
  /** Its note in the review queue. */
  readonly fix: string | null;
}

/** The validation tasks' score after a round. Round 0 has no lessons. */
export interface CurvePoint extends Score {
  readonly round: number;
  readonly lessons: number;
}

/** Why a learning run stopped. After a limit, the same command goes on with it. */
export type LearningStop = "no_headroom" | "nothing_to_try" | "rounds" | BudgetLimit;

/** One learning run, as far as it has got. */
export interface LearningRun {
  readonly id: string;
  /** What `runs.list` knows its rollouts by. Learning runs with the same suite, agent and seed share them. */
  readonly experiment: string;
  readonly suite: { readonly name: string; readonly hash: string };
  readonly agent: AgentChoice;
  readonly writer: { readonly name: string; readonly model: string | null };
  /** The agent was simulated, so this says nothing about a real one. */
  readonly simulated: boolean;
  readonly seed: number;
  /** K: the rollouts of each training task in a round. */
  readonly rollouts: number;
  /** Null while it runs, and after a crash. */
  readonly ending: LearningStop | null;
  /** The pass rates on the sealed tasks, without lessons and with the kept ones. Null until they are scored. */
  readonly baseline: number | null;
  readonly final: number | null;
  readonly sealed: { readonly baseline: Score | null; readonly final: Score | null; readonly gain: Gain | null };
  readonly curve: readonly CurvePoint[];
  readonly lessons: readonly Lesson[];
  /** The agent runs that it rests on, whether they were made now or found in the store, and those that crashed. */
  readonly runs: number;
  readonly crashed: number;
  /** An ISO date. */
  readonly updatedAt: string;
}

export interface Spread {
  readonly mean: number;
  /** The sample standard deviation. Null for one replicate. */
  readonly deviation: number | null;
  readonly min: number;
  readonly max: number;
}

/** The finished replicates for one K. */
export interface SweepRow {
  readonly rollouts: number;
  readonly replicates: number;
  readonly baseline: Spread;
  readonly final: Spread;
  readonly gain: Spread;
  readonly lessonsKept: Spread;
  readonly runs: Spread;
}

/** Writers word a lesson differently each time, so lessons are counted by the failure that they answer. */
export interface LessonTally {
  readonly failure: string;
  readonly message: string;
  /** In how many finished learning runs. */
  readonly tried: number;
  readonly kept: number;
  /** Of the kept ones. */
  readonly texts: readonly string[];
}

export interface Study {
  readonly planned: number;
  readonly replicates: readonly LearningRun[];
  readonly sweep: readonly SweepRow[];
  readonly lessons: readonly LessonTally[];
}

/** A lesson that no real agent has tried. */
export function isOnlySimulated({ subject, effect }: StoredFix): boolean {
  return subject.kind === "lesson" && subject.simulated && effect === null;
}
