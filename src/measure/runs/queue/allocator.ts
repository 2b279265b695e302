import { isFree } from "../../../core/model/prices.js";
import { isSimulated, type RunJob, type RunResult } from "../../../core/model/run.js";
import type { DollarBudget } from "../budget.js";
import type { WorkerReply } from "./messages.js";

export interface Allocation {
  /** The job, with the dollars that its worker may spend. */
  readonly job: RunJob;
  /** Null if no worker accounted for the attempt, which may then have spent all of its allocation. */
  settle(reply: WorkerReply | null): void;
  /** Whether the run ran out of this allocation though the budget has more. Allocations are larger from then on. */
  wasTooSmall(result: RunResult): boolean;
}

/** Splits a limit in dollars among workers. They cannot reach the coordinator's budget, so each job carries its part. */
export class BudgetAllocator {
  private size = 0;

  /** Null if the signal is aborted while other jobs hold the money. */
  async take(
    job: RunJob,
    dollars: DollarBudget | null,
    slots: number,
    signal: AbortSignal,
  ): Promise<Allocation | null> {
    if (!dollars || isSimulated(job.agent) || isFree(job.agent.price))
      return { job, settle: () => undefined, wasTooSmall: () => false };
    // Rounded down, so that every slot's allocation fits at once.
    this.size ||= Math.floor((dollars.left / slots) * 1e9) / 1e9;
    const reservation = await dollars.reserve(() => this.size, signal);
    if (!reservation) return null;
    const { usd } = reservation;
    return {
      job: { ...job, limits: { ...job.limits, usd } },
      settle: (reply) => reservation.settle(reply?.drawn ?? usd),
      wasTooSmall: (result) => {
        if (result.status !== "crashed" || result.cause !== "out_of_money" || dollars.left <= usd) return false;
        this.size = Math.max(this.size, 2 * usd);
        return true;
      },
    };
  }
}
