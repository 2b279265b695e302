import { type CompletedResult, type Run, type RunJob, runIdOf } from "../../core/model/run.js";
import { type JudgeOptions, judgePairs, type Pair, type PairsJudgement } from "../../core/stats/pairs.js";
import { seededRandom } from "../../core/stats/random.js";
import type { RunExecutor } from "./executor.js";

export type CompletedRun = Run & { readonly result: CompletedResult };

export interface PlannedPair {
  readonly control: RunJob;
  readonly treated: RunJob;
  readonly heldOut?: boolean;
}

interface RunPair extends Pair {
  readonly task: string;
  readonly runs: { readonly control: CompletedRun; readonly treated: CompletedRun };
}

export interface PairedTest extends JudgeOptions {
  passes(run: CompletedRun): boolean;
  /** By default, at any verdict but `inconclusive`. */
  stopWhen?(judgement: PairsJudgement, pairs: readonly RunPair[]): boolean;
}

interface PairedOutcome {
  readonly judgement: PairsJudgement;
  /** In the order planned. */
  readonly pairs: readonly RunPair[];
  /** Pairs in which a run crashed. */
  readonly leftOut: number;
}

export function isCompleted(run: Run): run is CompletedRun {
  return run.result.status !== "crashed";
}

/** A sequential test: it runs the pairs, judges after each one, and stops once decided. */
export async function testPairs(
  executor: RunExecutor,
  plan: Iterable<PlannedPair>,
  test: PairedTest,
): Promise<PairedOutcome> {
  const { stopWhen = ({ verdict }) => verdict !== "inconclusive" } = test;
  const pairs: RunPair[] = [];
  let [judgement, leftOut] = [judgePairs([], test), 0];
  for await (const { control, treated, heldOut } of runPairs(executor, plan)) {
    if (!isCompleted(control) || !isCompleted(treated)) {
      leftOut++;
      continue;
    }
    const scores = { control: test.passes(control), treated: test.passes(treated) };
    pairs.push({ ...scores, task: control.job.task.id, heldOut, runs: { control, treated } });
    judgement = judgePairs(pairs, test);
    if (stopWhen(judgement, pairs)) break;
  }
  return { judgement, pairs, leftOut };
}

/** The pairs in the order planned, with each one's arms run in random order. */
export async function* runPairs(
  executor: RunExecutor,
  plan: Iterable<PlannedPair>,
): AsyncGenerator<{ control: Run; treated: Run; heldOut: boolean }> {
  const started: PlannedPair[] = [];
  function* jobs(): Iterable<RunJob> {
    for (const pair of plan) {
      started.push(pair);
      const isControlFirst = seededRandom(`order ${runIdOf(pair.control)}`)() < 0.5;
      yield* isControlFirst ? [pair.control, pair.treated] : [pair.treated, pair.control];
    }
  }
  let first: Run | null = null;
  for await (const run of executor.results(jobs())) {
    if (first) {
      const { control: controlJob, heldOut = false } = started.shift() as PlannedPair;
      yield first.job === controlJob
        ? { control: first, treated: run, heldOut }
        : { control: run, treated: first, heldOut };
    }
    first = first ? null : run;
  }
}
