import { resolve } from "node:path";
import pLimit from "p-limit";
import { FlywheelError, requirePositive } from "../../core/model/errors.js";
import { type BudgetLimit, type Run, type RunJob, runIdOf } from "../../core/model/run.js";
import type { Context } from "../../platform/context.js";
import { homePath } from "../../platform/home/layout.js";
import { Budget, type BudgetOptions, type Spending } from "./budget.js";
import type { RunBackend } from "./execute.js";
import { type BackendOptions, openBackend } from "./open-backend.js";
import { Snapshots } from "./snapshots.js";

/** After this many crashes in a row, something is wrong with the set-up, and the command stops. */
const MAX_CRASHES_IN_A_ROW = 5;
/** The most jobs taken from a plan ahead of their results. A plan may be endless, and concurrency may be huge. */
const MAX_AHEAD = 10_000;

export interface ExecutorOptions extends BackendOptions, BudgetOptions {
  /** Called whenever a run has ended. */
  onRun?(spent: Spending): void;
}

export function snapshotsIn(home: string): Snapshots {
  return new Snapshots(homePath(home, "snapshots"));
}

/** Opens a run executor for the callback, and closes it afterwards. */
export async function withExecutor<Result>(
  context: Context,
  options: ExecutorOptions,
  work: (executor: RunExecutor) => Promise<Result>,
  snapshots = snapshotsIn(context.store.home),
): Promise<Result> {
  requirePositive({ concurrency: options.concurrency });
  const budget = new Budget(options);
  const backend = await openBackend(context, snapshots, options);
  try {
    return await work(new RunExecutor(context, backend, budget, snapshots, options));
  } finally {
    await backend.close();
  }
}

/** Runs agents within a budget, and never pays for the same run twice. To resume, plan the same jobs again. */
export class RunExecutor {
  private crashesInARow = 0;

  constructor(
    private readonly context: Context,
    private readonly backend: RunBackend,
    readonly budget: Budget,
    readonly snapshots: Snapshots,
    private readonly options: Pick<ExecutorOptions, "onRun" | "concealed"> = {},
  ) {}

  get spent(): Spending {
    return this.budget.spent;
  }

  get limitReached(): BudgetLimit | null {
    return this.budget.limitReached;
  }

  /**
   * The jobs' runs in the order planned, whatever order they finish in: quick runs may differ from slow ones. It ends
   * early at a limit. Leaving the loop stops the runs that were started ahead.
   */
  async *results(jobs: Iterable<RunJob>): AsyncGenerator<Run> {
    const stop = new AbortController();
    const signal = AbortSignal.any([stop.signal, this.budget.signal]);
    const limit = pLimit(Math.ceil(this.backend.concurrency));
    const planned = jobs[Symbol.iterator]();
    const ahead: Promise<PromiseSettledResult<Run | null>[]>[] = [];
    try {
      while (true) {
        // Twice as many as run at once, so that one slow run does not leave the other slots empty.
        while (ahead.length < Math.min(2 * limit.concurrency - 1, MAX_AHEAD)) {
          const next = planned.next();
          if (next.done) break;
          ahead.push(Promise.allSettled([limit(() => this.findOrRun(next.value, signal))]));
          // While the runs come from the store, start none ahead: the test may be decided without paying for any.
          if (ahead.length === 1 && this.findStored(runIdOf(next.value))) break;
        }
        const [first] = (await ahead.shift()) ?? [];
        if (first?.status === "rejected") throw first.reason;
        if (!first?.value) return;
        yield first.value;
      }
    } finally {
      stop.abort();
      await Promise.all(ahead);
    }
  }

  private async findOrRun(job: RunJob, signal: AbortSignal): Promise<Run | null> {
    const { store, now } = this.context;
    if (signal.aborted) return null;
    const id = runIdOf(job);
    const stored = this.findStored(id);
    if (stored) {
      this.budget.add({ reused: 1 });
      return { ...stored, job };
    }
    if (!this.budget.admit()) return null;

    const whole = { ...job, concealed: this.options.concealed?.map((path) => resolve(path)) };
    const run = { id, job, result: await this.backend.run(whole, signal, this.budget.dollars), endedAt: now() };
    const wasStopped = run.result.status === "crashed" && signal.aborted;
    if (!wasStopped) store.runs.save({ ...run, job: whole });
    this.budget.settle(run.result);
    if (wasStopped) return null;
    this.countCrashes(run);
    this.options.onRun?.(this.spent);
    return run;
  }

  private findStored(id: string): Run | null {
    const run = this.context.store.runs.find(id);
    return run?.result.status === "crashed" ? null : run;
  }

  private countCrashes({ result }: Run): void {
    this.crashesInARow = result.status === "crashed" ? this.crashesInARow + 1 : 0;
    if (result.status !== "crashed") return;
    this.budget.add({ crashed: 1 });
    if (this.crashesInARow < MAX_CRASHES_IN_A_ROW) return;
    throw new FlywheelError(
      "unavailable",
      `${MAX_CRASHES_IN_A_ROW} runs in a row crashed. The last one: ${result.reason}`,
      "Mend that and run the same command again. The runs that finished are kept.",
    );
  }
}
