import { FlywheelError, requirePositive } from "../../core/model/errors.js";
import type { BudgetLimit, RunResult } from "../../core/model/run.js";
import { DollarBudget, type Reservation } from "./dollar-budget.js";

/** Hard limits on what one command spends. Runs taken from the store cost nothing, and do not count. */
export interface BudgetOptions {
  readonly maxRuns?: number;
  readonly maxTimeMs?: number;
  readonly budgetUsd?: number;
  /** Stops the runs under way. What has finished is kept. */
  readonly signal?: AbortSignal;
}

export interface Spending {
  /** Those that were started, with any that crashed or were stopped. */
  readonly runs: number;
  /** Taken from the store, where an earlier command left them. */
  readonly reused: number;
  readonly crashed: number;
  /** Of the requests whose price is known. */
  readonly usd: number;
  readonly tokens: number;
  readonly seconds: number;
}

/** Counts what a command spends, and lets jobs start until a limit is reached. */
export class Budget {
  spent: Spending = { runs: 0, reused: 0, crashed: 0, usd: 0, tokens: 0, seconds: 0 };
  /** Aborted when the time is up, or on an interrupt. */
  readonly signal: AbortSignal;
  /** Null if there is no limit in dollars. */
  readonly dollars: DollarBudget | null;
  private readonly clock: AbortSignal | null;
  private exhausted: BudgetLimit | null = null;

  constructor(private readonly options: BudgetOptions) {
    const { maxRuns, maxTimeMs, budgetUsd, signal } = options;
    requirePositive({ maxRuns, maxTimeMs, budgetUsd });
    this.dollars = budgetUsd === undefined ? null : new DollarBudget(budgetUsd);
    this.clock = maxTimeMs === undefined ? null : AbortSignal.timeout(Math.ceil(maxTimeMs));
    this.signal = AbortSignal.any([this.clock, signal].flatMap((each) => each ?? []));
  }

  get limitReached(): BudgetLimit | null {
    if (this.options.signal?.aborted) return "interrupt";
    return this.exhausted ?? (this.clock?.aborted ? "time" : null);
  }

  /** Whether one more job may start. */
  admit(): boolean {
    if (this.spent.runs >= (this.options.maxRuns ?? Number.POSITIVE_INFINITY)) this.exhausted ??= "runs";
    if (this.dollars && this.dollars.left <= 0) this.exhausted ??= "dollars";
    if (this.limitReached) return false;
    this.add({ runs: 1 });
    return true;
  }

  /** Reserves dollars for a cost outside a run, such as a writer's reply. Null at a limit. */
  async reserve(usd: number): Promise<Reservation | null> {
    const reservation = await (this.dollars ?? new DollarBudget(usd)).reserve(() => usd, this.signal);
    if (reservation === null || reservation.usd >= usd) return reservation;
    reservation.settle(0);
    this.exhausted ??= "dollars";
    return null;
  }

  settle(result: RunResult): void {
    const { tokens, usd, seconds } = result.usage;
    const used = tokens.input + tokens.cached + tokens.output;
    this.add({ usd: usd ?? 0, tokens: used, seconds });
    if (!this.dollars) return;
    // To go on would count only the runs that are cheap enough to finish.
    if (result.status === "crashed" && result.cause === "out_of_money") this.exhausted ??= "dollars";
    if (usd === null && used > 0) {
      const remedy =
        "Give it with --price INPUT,OUTPUT in dollars for a million tokens, or --price 0 for a model of your own.";
      throw new FlywheelError("bad_input", "The model's price is not known, so the budget cannot be kept.", remedy);
    }
  }

  add(more: Partial<Spending>): void {
    const totals = Object.entries(this.spent).map(([name, amount]) => [
      name,
      amount + (more[name as keyof Spending] ?? 0),
    ]);
    this.spent = Object.fromEntries(totals);
  }
}
