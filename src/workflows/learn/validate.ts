import { distinct } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import { contentId } from "../../core/model/hash.js";
import type { Gain } from "../../core/model/learning.js";
import { judgePairs, type Pair, type PairsJudgement } from "../../core/stats/pairs.js";
import type { CompletedRun } from "../../measure/runs/paired.js";
import type { SuiteTask } from "../../measure/suites/format.js";
import type { FailureMode } from "./failures.js";
import type { LearningSettings } from "./options.js";
import { gainBetween, type LessonPolicy, type Rollouts } from "./rollouts.js";

/** The fewest tasks to test a lesson on: one that works on a single task may work on that task alone. */
const FEWEST_TASKS = 3;
/** A test is given up once a gain of this size looks out of reach. Giving up can never keep a lesson wrongly. */
const GAIN_WORTH_WAITING_FOR = 0.3;
/** With fewer pairs, one unlucky pair would sink a good lesson. */
const PAIRS_BEFORE_GIVING_UP = 8;
/** The significance level for harm. It is lax: dropping a lesson wrongly costs less than keeping a harmful one. */
const HARM_ALPHA = 0.2;

/**
 * The validation tasks on which a lesson could make a difference: those whose earlier run failed in the same way, else
 * all that failed. On the others both arms would tie, and a tie is no evidence.
 */
export function tasksToTry(
  mode: FailureMode,
  earlier: readonly FailureMode[],
  tasks: readonly SuiteTask[],
): SuiteTask[] {
  const alike = earlier.find(({ id }) => id === mode.id)?.tasks ?? [];
  const failed = distinct([...alike, ...earlier.flatMap((each) => each.tasks)]);
  const chosen = new Set(alike.length > 0 ? failed.slice(0, Math.max(alike.length, FEWEST_TASKS)) : failed);
  return tasks.filter(({ id }) => chosen.has(id));
}

/**
 * Tests the policy with the lesson against the policy without it. Both arms are new runs: the run that chose a task
 * is known to have failed, and as a control it would make any lesson look good.
 */
export function validate(
  rollouts: Rollouts,
  policy: LessonPolicy,
  lesson: string,
  tasks: readonly SuiteTask[],
  settings: LearningSettings,
): Promise<Gain> {
  const id = lessonIdOf(lesson);
  const plan = Array.from({ length: settings.maxPairs }, (_, index) => {
    const [task, repeat] = [tasks[index % tasks.length] as SuiteTask, Math.floor(index / tasks.length)];
    return {
      control: rollouts.job(task, policy, `without ${id}`, repeat),
      treated: rollouts.job(task, [...policy, lesson], `with ${id}`, repeat),
      heldOut: true,
    };
  });
  return rollouts.compare(plan, { fixesTested: mostLessons(settings), stopWhen: isSettled });
}

/** Refuses settings under which even a lesson that won every pair would be refused. */
export function checkMaxPairs(settings: LearningSettings): void {
  const wins: Pair[] = [];
  while (judgePairs(wins, { fixesTested: mostLessons(settings) }).verdict !== "helped")
    wins.push({ task: wins.length, control: false, treated: true, heldOut: true });
  if (wins.length <= settings.maxPairs) return;
  const message = `No lesson could be kept in ${settings.maxPairs} pairs: one that wins them all needs ${wins.length}.`;
  throw new FlywheelError("bad_input", message, "Raise --max-pairs.");
}

/** How many lessons a run can test. They share the error rate, whether or not all are tested. */
function mostLessons({ rounds, lessonsPerRound, add }: LearningSettings): number {
  return (add.length || lessonsPerRound) + (rounds - 1) * lessonsPerRound;
}

export function lessonIdOf(text: string): string {
  return contentId("ls", text, 8);
}

function isSettled({ verdict, delta }: PairsJudgement, pairs: readonly Pair[]): boolean {
  if (verdict !== "inconclusive") return true;
  return pairs.length >= PAIRS_BEFORE_GIVING_UP && delta + 1 / Math.sqrt(pairs.length) < GAIN_WORTH_WAITING_FOR;
}

/** A lesson is tested where it might help. This looks at all the validation tasks, for what it breaks elsewhere. */
export function didHarm(before: readonly CompletedRun[], after: readonly CompletedRun[]): boolean {
  return gainBetween(before, after, { alpha: HARM_ALPHA }).verdict === "harmed";
}
