import { distinct, sum } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import {
  type BudgetLimit,
  type Finding,
  isSimulated,
  type Run,
  type RunCall,
  type RunJob,
  runIdOf,
} from "../../core/model/run.js";
import { type Belief, beliefFrom, credibleRange, type Probe } from "../../core/stats/bisection.js";
import type { Context } from "../../platform/context.js";
import type { Spending } from "../runs/budget.js";
import { obstacleToRestoring } from "../runs/calls.js";
import { type ExecutorOptions, type RunExecutor, withExecutor } from "../runs/executor.js";
import { findExposedChecks } from "../suites/find.js";

const RANGE_SHARE = 0.95;

export type BlameOptions = SearchOptions & ExecutorOptions;

export interface BlameReport extends Finding {
  /** The limit that ended the search before it was decided. The same call goes on from there. */
  readonly limit: BudgetLimit | null;
  readonly spent: Spending;
}

export interface SearchOptions {
  /** Stop when one explanation is this probable. By default 0.9. */
  readonly confidence?: number;
  /** Give up after so many continuations, with those found in the store. By default 60. */
  readonly maxRollouts?: number;
}

/** Finds the step that made a stored run fail, with that run's own agent, and stores the finding. */
export function blameRun(context: Context, run: Run, options: BlameOptions): Promise<BlameReport> {
  // The store drops a history and redacts secrets. Without those the agent would go on with another task.
  const isWhole = runIdOf(run.job) === run.id;
  const reason = whyNotBlamable(run) ?? (isWhole ? null : "its history, or a secret in its task, was not stored");
  if (reason !== null) throw new NotBlamable(run, reason);
  const concealed = distinct(
    [options.concealed ?? [], run.job.concealed ?? [], findExposedChecks(context.machine)].flat(),
  );
  return withExecutor(context, { ...options, concealed }, async (executor) => {
    const finding = await findStep(executor, run, options);
    if (finding.rollouts > 0) context.store.learning.keepFinding(finding, { requested: true });
    return { ...finding, limit: finding.decided ? null : executor.limitReached, spent: executor.spent };
  });
}

export class NotBlamable extends FlywheelError {
  constructor({ id }: Run, reason: string) {
    super("bad_input", `No step of ${id} can be blamed: ${reason}.`, "Choose another from `flywheel runs --failed`.");
  }
}

/** All the steps of a run, with those that it was started after. */
export function stepsOf({ job, result }: Run): RunCall[] {
  return [...(job.after ?? []), ...(result.status === "crashed" ? [] : result.calls)];
}

export function whyNotBlamable(run: Run): string | null {
  const { result } = run;
  if (result.status === "crashed") return "it crashed, which says nothing about the agent";
  if (result.check === null) return "its task has no check";
  if (result.check.passed) return "it passed its check";
  if (stepsOf(run).length === 0) return "no step of it was recorded";
  const obstacle = obstacleToRestoring(stepsOf(run));
  return obstacle && `its steps cannot be taken again, since it has ${obstacle}`;
}

/** A probabilistic bisection: the agent goes on from after one step after another, each chosen by the results so far. */
export async function findStep(executor: RunExecutor, run: Run, options: SearchOptions = {}): Promise<Finding> {
  const { confidence = 0.9, maxRollouts = 60 } = options;
  if (!(confidence > 0.5 && confidence < 1) || !Number.isInteger(maxRollouts) || maxRollouts < 1) {
    const remedy = "Give a confidence above 0.5 and below 1, and a whole number of rollouts from 1.";
    throw new FlywheelError("bad_input", "An option of the search is out of range.", remedy);
  }
  const steps = stepsOf(run);
  const states = Array.from({ length: steps.length + 1 }, () => ({ passed: 0, failed: 0, tried: 0 }));
  const isDecided = ({ chances, likeliest }: Belief): boolean => (chances[likeliest] as number) >= confidence;
  let belief = beliefFrom(states);
  for (let rollouts = 0; rollouts < maxRollouts && !isDecided(belief); rollouts++) {
    const state = states[belief.next] as (typeof states)[number];
    const continued = await first(executor.results([continuation(run, steps.slice(0, belief.next), state.tried++)]));
    if (!continued) break;
    if (continued.result.status === "crashed") {
      if (continued.result.cause === "not_restored") throw new NotBlamable(run, continued.result.reason);
      continue;
    }
    state[continued.result.check?.passed ? "passed" : "failed"]++;
    belief = beliefFrom(states);
  }
  return findingOf(run, states, belief, isDecided(belief));
}

function continuation({ id, job }: Run, after: readonly RunCall[], repeat: number): RunJob {
  return { ...job, arm: `blame ${id}`, repeat, after };
}

async function first(runs: AsyncIterable<Run>): Promise<Run | null> {
  for await (const run of runs) return run;
  return null;
}

function findingOf(run: Run, states: readonly Probe[], { chances, likeliest }: Belief, decided: boolean): Finding {
  const steps = stepsOf(run);
  const call = steps[likeliest - 1] ?? null;
  const probes = states.flatMap(({ passed, failed }, after) => (passed + failed > 0 ? { after, passed, failed } : []));
  return {
    run: run.id,
    task: run.job.task.id,
    simulated: isSimulated(run.job.agent),
    outcome: call ? "step" : likeliest === 0 ? "never_passes" : "still_passes",
    step: call && likeliest,
    call,
    probability: chances[likeliest] as number,
    decided,
    range: credibleRange(chances, RANGE_SHARE),
    steps: steps.length,
    rollouts: sum(probes, ({ passed, failed }) => passed + failed),
    probes,
  };
}
