import { distinct } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { LearningRun, Lesson, Study } from "../../core/model/learning.js";
import type { AgentChoice } from "../../core/model/run.js";
import { WRITER_NAMES, type WriterName, type WriterOptions } from "../../fix/writers/writer.js";
import type { Spending } from "../../measure/runs/budget.js";
import type { ExecutorOptions } from "../../measure/runs/executor.js";

export const LESSON_WRITERS: readonly (WriterName | "fake" | "quote")[] = [...WRITER_NAMES, "fake", "quote"];

export interface LearnOptions extends ExecutorOptions, Omit<WriterOptions, "llm"> {
  readonly agent: AgentChoice;
  /** A built-in writer. By default the one in the settings. */
  readonly llm?: (typeof LESSON_WRITERS)[number];
  /** The most tokens in a reply from an endpoint other than its vendor's. */
  readonly writerTokens?: number;
  /** A folder, a file of tasks, or the name of a shipped suite. */
  readonly suite?: string;
  readonly rounds?: number;
  /** K: how often each training task is rolled out in a round. Several make a sweep. */
  readonly rollouts?: number | readonly number[];
  readonly lessonsPerRound?: number;
  /** Use a seeded sample of this many tasks, not all. */
  readonly trainTasks?: number;
  readonly validationTasks?: number;
  /** The most pairs that one lesson is tested on. */
  readonly maxPairs?: number;
  readonly replicates?: number;
  /** The first replicate's seed. Each further replicate adds 1. */
  readonly seed?: number;
  /** Find the step that made a run fail, and tell the writer. */
  readonly blame?: boolean;
  /** Lessons of your own. They take the first round, and are tested like the writer's. */
  readonly add?: readonly string[];
  /** The ids of lessons that are not to be kept, or the starts of them. */
  readonly drop?: readonly string[];
  /** The instruction file that kept lessons are proposed for. By default the current project's. */
  readonly target?: string;
  /** Called when a lesson has been judged. */
  readonly onLesson?: (lesson: Lesson) => void;
}

/** The first learning run, whose lessons were queued. With several replicates or Ks, `study` has them all. */
export interface LearningReport extends LearningRun {
  readonly study: Study | null;
  /** What this call spent on the agent's runs, and on a writer that reports its cost. */
  readonly spent: Spending;
}

/** All that shapes one learning run, besides its suite, its agent and its writer. */
export interface LearningSettings
  extends Required<Pick<LearnOptions, "seed" | "rounds" | "lessonsPerRound" | "maxPairs" | "blame" | "add">>,
    Pick<LearnOptions, "trainTasks" | "validationTasks"> {
  readonly rollouts: number;
  /** Whole ids. */
  readonly drop: readonly string[];
}

export const DEFAULTS = { seed: 1, rollouts: 1, rounds: 3, lessonsPerRound: 1, maxPairs: 60, writerTokens: 100 };

const MOST = {
  rounds: 100,
  rollouts: 100,
  lessonsPerRound: 100,
  replicates: 100,
  trainTasks: 1_000_000,
  validationTasks: 1_000_000,
  maxPairs: 10_000,
  writerTokens: 1_000_000,
};

/** The settings of each learning run: every K for the first replicate, then for the second. */
export function plannedRuns(options: LearnOptions): LearningSettings[] {
  for (const [name, most] of Object.entries(MOST))
    for (const value of [options[name as keyof typeof MOST] ?? []].flat()) checkRange(name, value, 1, most);
  const { seed = DEFAULTS.seed, replicates = 1, trainTasks, validationTasks, blame = false } = options;
  const {
    rounds = DEFAULTS.rounds,
    lessonsPerRound = DEFAULTS.lessonsPerRound,
    maxPairs = DEFAULTS.maxPairs,
  } = options;
  checkRange("seed", seed, 0, 2 ** 32);
  const sweep = distinct([options.rollouts ?? []].flat());
  const [add, drop] = [distinct(options.add ?? []), distinct(options.drop ?? []).sort()];
  const shared = { rounds, lessonsPerRound, trainTasks, validationTasks, maxPairs, blame, add, drop };
  return Array.from({ length: replicates }, (_, replicate) =>
    (sweep.length > 0 ? sweep : [DEFAULTS.rollouts]).map((rollouts) => ({
      ...shared,
      seed: seed + replicate,
      rollouts,
    })),
  ).flat();
}

function checkRange(name: string, value: number, least: number, most: number): void {
  if (Number.isInteger(value) && value >= least && value <= most) return;
  throw new FlywheelError("bad_input", `${name} cannot be ${value}.`, `Give a whole number from ${least} to ${most}.`);
}
