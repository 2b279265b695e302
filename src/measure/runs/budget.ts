import { EventEmitter, once } from "node:events";
import { sum } from "../../core/model/collections.js";
import { FlywheelError, requirePositive } from "../../core/model/errors.js";
import type { BudgetLimit, RunResult } from "../../core/model/run.js";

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

/** Money that nothing else can spend until it is settled. */
export interface Reservation {
  readonly usd: number;
  /** Frees what was not spent. Only the first call counts. */
  settle(spent: number): void;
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

/** A limit in dollars. Each cost is reserved before it is incurred, so that concurrent runs cannot exceed the limit. */
export class DollarBudget {
  /** The most that one request to a model has cost. Null until one has been answered. */
  costliestRequest: number | null = null;
  private readonly reservations = new Set<Reservation>();
  private readonly events = new EventEmitter().setMaxListeners(0);

  /** `left` includes what is reserved. */
  constructor(public left: number) {}

  /**
   * Waits while other reservations are in the way. It gives less than is `wanted` only if that is all there is, and
   * null if the signal is aborted first.
   */
  async reserve(wanted: () => number, signal: AbortSignal): Promise<Reservation | null> {
    while (!signal.aborted && this.reservations.size > 0 && wanted() > this.free) {
      await once(this.events, "settled", { signal }).catch((error: unknown) => {
        if (!signal.aborted) throw error;
      });
    }
    if (signal.aborted) return null;
    const reservation: Reservation = {
      usd: Math.max(Math.min(wanted(), this.free), 0),
      settle: (spent) => {
        if (!this.reservations.delete(reservation)) return;
        this.left -= spent;
        this.events.emit("settled");
      },
    };
    this.reservations.add(reservation);
    return reservation;
  }

  private get free(): number {
    return this.left - sum([...this.reservations], ({ usd }) => usd);
  }
}
