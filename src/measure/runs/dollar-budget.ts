import { EventEmitter, once } from "node:events";
import { sum } from "../../core/model/collections.js";

/** Money that nothing else can spend until it is settled. */
export interface Reservation {
  readonly usd: number;
  /** Frees what was not spent. Only the first call counts. */
  settle(spent: number): void;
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
