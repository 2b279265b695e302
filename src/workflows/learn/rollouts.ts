import { join } from "node:path";
import { distinct } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Gain, Score } from "../../core/model/learning.js";
import {
  type AgentChoice,
  type AgentLimits,
  type BudgetLimit,
  type Delivery,
  NO_DELIVERY,
  type Run,
  type RunJob,
} from "../../core/model/run.js";
import { shareInterval } from "../../core/stats/intervals.js";
import { type JudgeOptions, judgePairs, type Pair, type PairsJudgement } from "../../core/stats/pairs.js";
import { instructionFileFor } from "../../measure/runs/driver.js";
import type { RunExecutor } from "../../measure/runs/executor.js";
import {
  type CompletedRun,
  isCompleted,
  type PairedTest,
  type PlannedPair,
  testPairs,
} from "../../measure/runs/paired.js";
import type { SuiteTask } from "../../measure/suites/format.js";
import { readSmallText } from "../../platform/system/files.js";

const LIMITS: AgentLimits = { timeoutMs: 600_000, turns: 30 };

/** The texts of the lessons that the agent is given. */
export type LessonPolicy = readonly string[];

/** The budget ran out in the middle of a step, whose partial results must decide nothing. */
export class OutOfBudget extends Error {
  constructor(readonly limit: BudgetLimit) {
    super(`The limit on ${limit} was reached.`);
  }
}

/** Runs one agent under a policy. Asking for the same runs again costs nothing, which is how learning resumes. */
export class Rollouts {
  readonly completed = new Set<string>();
  readonly crashed = new Set<string>();

  constructor(
    readonly executor: RunExecutor,
    private readonly experiment: string,
    private readonly agent: AgentChoice,
  ) {}

  /** Runs each task `times` times. Runs that crashed are left out. */
  async run(tasks: readonly SuiteTask[], policy: LessonPolicy, times = 1): Promise<CompletedRun[]> {
    const jobs = Array.from({ length: times }, (_, repeat) =>
      tasks.map((task) => this.job(task, policy, task.part, repeat)),
    ).flat();
    const runs: Run[] = [];
    for await (const run of this.executor.results(jobs)) runs.push(run);
    for (const run of runs) (isCompleted(run) ? this.completed : this.crashed).add(run.id);
    if (runs.length < jobs.length || !runs.every(isCompleted)) this.stopAtLimit();
    const [first] = runs;
    if (first?.result.status === "crashed" && !runs.some(isCompleted)) {
      const message = `Every run of the ${first.job.arm} tasks crashed: ${first.result.reason}`;
      throw new FlywheelError("unavailable", message, "Mend that and run the same command again.");
    }
    return runs.filter(isCompleted);
  }

  /** The sequential test, on fresh runs in both arms. */
  async compare(
    plan: readonly PlannedPair[],
    test: Required<Pick<PairedTest, "stopWhen">> & JudgeOptions,
  ): Promise<Gain> {
    const { judgement, pairs, leftOut } = await testPairs(this.executor, plan, { ...test, passes });
    for (const { runs } of pairs) this.completed.add(runs.control.id).add(runs.treated.id);
    if (pairs.length + leftOut < plan.length && !test.stopWhen(judgement, pairs)) this.stopAtLimit();
    return gainOf(judgement, pairs);
  }

  job(suiteTask: SuiteTask, policy: LessonPolicy, arm: string, repeat: number): RunJob {
    const { part: _part, tags: _tags, ...task } = suiteTask;
    const { experiment, agent } = this;
    return { experiment, arm, repeat, agent, task, delivery: this.delivery(task.workspace, policy), limits: LIMITS };
  }

  stopAtLimit(): void {
    const limit = this.executor.limitReached;
    if (limit) throw new OutOfBudget(limit);
  }

  /** The task's own instructions are delivered under every policy, so that only the lessons differ. */
  private delivery(workspace: string, policy: LessonPolicy): Delivery {
    const path = instructionFileFor(this.agent.driver);
    const own = readSmallText(join(this.executor.snapshots.folderOf(workspace), path))?.trimEnd();
    const text = [own, policy.map((lesson) => `- ${lesson}`).join("\n")].filter(Boolean).join("\n\n");
    return text === "" ? NO_DELIVERY : { ...NO_DELIVERY, files: [{ path, text: `${text}\n` }] };
  }
}

export function passes({ result }: CompletedRun): boolean {
  return result.check?.passed === true;
}

export function scoreOf(runs: readonly CompletedRun[]): Score {
  const [passed, tasks] = [runs.filter(passes).length, runs.length];
  return { rate: passed / Math.max(tasks, 1), interval: shareInterval(passed, tasks), passed, tasks };
}

/** Compares two scorings of the same tasks, task by task. */
export function gainBetween(
  before: readonly CompletedRun[],
  after: readonly CompletedRun[],
  options?: JudgeOptions,
): Gain {
  const later = new Map(after.map((run) => [run.job.task.id, passes(run)]));
  const pairs = before.flatMap((run): Pair[] => {
    const treated = later.get(run.job.task.id);
    return treated === undefined ? [] : [{ task: run.job.task.id, control: passes(run), treated, heldOut: true }];
  });
  return gainOf(judgePairs(pairs, options), pairs);
}

function gainOf({ verdict, delta, interval }: PairsJudgement, pairs: readonly Pair[]): Gain {
  return { verdict, delta, interval, pairs: pairs.length, tasks: distinct(pairs.map(({ task }) => task)).length };
}
