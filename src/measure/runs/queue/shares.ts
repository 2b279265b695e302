import { isFree } from "../../../core/model/prices.js";
import { isSimulated, type RunJob, type RunResult } from "../../../core/model/run.js";
import type { Funds } from "../funds.js";
import type { Reply } from "./messages.js";

export interface Share {
  /** The job, with the dollars that its worker may spend. */
  readonly job: RunJob;
  /** Null if no worker accounted for the attempt, which may then have spent all of its share. */
  settle(reply: Reply | null): void;
  /** Whether the run ran out of this share though the budget has more. Shares are larger from then on. */
  wasTooSmall(result: RunResult): boolean;
}

/** A worker cannot draw on the coordinator's funds, so each attempt takes a share of them along. */
export class Shares {
  private size = 0;

  /** Null if the signal is aborted while other jobs hold the money. */
  async take(job: RunJob, funds: Funds | null, slots: number, signal: AbortSignal): Promise<Share | null> {
    if (!funds || isSimulated(job.agent) || isFree(job.agent.price))
      return { job, settle: () => undefined, wasTooSmall: () => false };
    // Rounded down, so that every slot's share fits at once.
    this.size ||= Math.floor((funds.left / slots) * 1e9) / 1e9;
    const reservation = await funds.reserve(() => this.size, signal);
    if (!reservation) return null;
    const { usd } = reservation;
    return {
      job: { ...job, limits: { ...job.limits, usd } },
      settle: (reply) => reservation.settle(reply?.drawn ?? usd),
      wasTooSmall: (result) => {
        if (result.status !== "crashed" || result.cause !== "out_of_money" || funds.left <= usd) return false;
        this.size = Math.max(this.size, 2 * usd);
        return true;
      },
    };
  }
}
