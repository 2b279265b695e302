import type { Tokens } from "../../../core/model/episode.js";
import type { JsonObject } from "../../../core/model/json.js";
import { type Charged, costOf, isFree, listPriceOf } from "../../../core/model/prices.js";
import { type AgentLimits, NO_TOKENS, type Price } from "../../../core/model/run.js";
import type { DollarBudget } from "../budget.js";
import type { Route } from "./apis.js";
import { boundsOf, isPremium } from "./bounds.js";

export const HELD_UP = "its time ran out after it had waited for money that other runs had reserved";

/** Why a request may not go out. `price`: there is a limit in dollars, and no way to count them. */
export type MeterLimit = "turns" | "dollars" | "price" | "stopped";

interface MeteredRequest {
  readonly route: Route;
  readonly model: string;
  readonly json: JsonObject;
  /** It goes to the API's own vendor, and not to a server that imitates it. */
  readonly isVendor: boolean;
}

interface Charge {
  /** Null if the endpoint gave no reply. */
  readonly charged: Charged | null;
  /** False if the endpoint may charge more than that, as for a reply that broke off. */
  readonly isFinal: boolean;
  /** A reply that broke off is paid for, but is no turn. */
  readonly isTurn: boolean;
}

/** Permission to send one request. `settle` must follow. */
export interface Permit {
  /** The request, with a limit on its reply that the money covers. */
  readonly json: JsonObject;
  settle(charge: Charge): void;
}

/** What one run has used, and whether it may use more. A turn is one reply, to the agent or to a subagent. */
export class Meter {
  tokens: Tokens = NO_TOKENS;
  usd: number | null = 0;
  replies = 0;
  /** A reply ran into a limit that was lowered to fit the budget, so the run is not what it would have been. */
  wasShortened = false;
  private waitedMs = 0;
  private underWay = 0;

  constructor(
    private readonly limits: AgentLimits,
    private readonly price: Price | undefined,
    private readonly dollars: DollarBudget | null,
  ) {}

  /** Whether the run waited so long for money that other runs had reserved that a timeout is not the agent's doing. */
  get wasHeldUp(): boolean {
    return this.waitedMs > this.limits.timeoutMs / 10;
  }

  /** Under a budget, this reserves the most that the request can cost. */
  async admit(request: MeteredRequest, signal: AbortSignal): Promise<Permit | MeterLimit> {
    if (this.replies + this.underWay >= this.limits.turns) return "turns";
    this.underWay++;
    const permit =
      this.dollars && !isFree(this.price)
        ? await this.reserve(request, this.dollars, signal)
        : { json: request.json, settle: (charge: Charge) => void this.count(request.model, charge) };
    if (typeof permit === "string") this.underWay--;
    return permit;
  }

  private async reserve(
    request: MeteredRequest,
    dollars: DollarBudget,
    signal: AbortSignal,
  ): Promise<Permit | MeterLimit> {
    const { route, model, json, isVendor } = request;
    const { promptTokens, prompt, replies, shortest, longest } = boundsOf(json, route.replyLimit);
    const price = this.price ?? (isPremium(json) ? null : listPriceOf(model, promptTokens));
    if (price === null) return "price";
    const ofPrompt = costOf(prompt, { ...price, input: Math.max(price.input, price.cached) });
    const perToken = costOf({ ...NO_TOKENS, output: replies }, price);
    // A server may charge for more than it was sent, so the first request goes alone and sets a floor for the others.
    const mostFor = (tokens: number): number => Math.max(ofPrompt + tokens * perToken, dollars.costliestRequest ?? 0);
    const wanted = (): number => (dollars.costliestRequest === null ? Number.POSITIVE_INFINITY : mostFor(longest));

    const askedAt = performance.now();
    const reservation = await dollars.reserve(wanted, signal);
    this.waitedMs += performance.now() - askedAt;
    if (!reservation) return "stopped";
    if (reservation.usd < mostFor(shortest)) {
      reservation.settle(0);
      return "dollars";
    }
    const allowed = reservation.usd >= mostFor(longest) ? longest : Math.floor((reservation.usd - ofPrompt) / perToken);
    const most = mostFor(allowed);
    return {
      json: route.replyLimit.set?.(json, allowed, isVendor) ?? json,
      settle: (charge) => {
        const cost = this.count(model, charge) ?? most;
        if (charge.charged) dollars.costliestRequest = Math.max(dollars.costliestRequest ?? 0, cost);
        this.wasShortened ||= allowed < longest && (charge.charged?.output ?? 0) >= allowed;
        reservation.settle(charge.isFinal ? cost : Math.max(cost, most));
      },
    };
  }

  /** Gives what the reply cost, or null if its price is not known. */
  private count(model: string, { charged, isTurn }: Charge): number | null {
    this.underWay--;
    if (isTurn) this.replies++;
    if (charged === null) return 0;
    const { input, cached, written = 0, writtenForLong = 0, output } = charged;
    this.tokens = {
      input: this.tokens.input + input + written + writtenForLong,
      cached: this.tokens.cached + cached,
      output: this.tokens.output + output,
    };
    const price = this.price ?? listPriceOf(model, input + cached + written + writtenForLong);
    const cost = price && costOf(charged, price);
    this.usd = cost !== null && this.usd !== null ? this.usd + cost : null;
    return cost;
  }
}
