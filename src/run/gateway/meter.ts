import type { Tokens } from "../../model/episode.js";
import { NO_TOKENS, type Price, type RunLimits } from "../../model/run.js";
import type { Charged } from "./apis.js";
import { costOf, listPriceOf } from "./prices.js";

/** Why a request may not go out. `price`: there is a limit in dollars, and no way to count them. */
export type Limit = "turns" | "dollars" | "price";

/** What one run has used, and whether it may use more. A turn is one reply, to the agent or to a subagent. */
export class Meter {
  tokens: Tokens = NO_TOKENS;
  usd: number | null = 0;
  replies = 0;
  private underWay = 0;
  private lastCost = 0;
  private longestPrompt = 0;

  constructor(
    private readonly limits: RunLimits,
    private readonly price: Price | undefined,
  ) {}

  /**
   * Unless this gives a limit, `settle` must follow. A request is expected to cost what the one before it did, and as
   * much more as its prompt has grown.
   */
  admit(model: string, promptTokens = 0): Limit | null {
    const { turns, usd: budget } = this.limits;
    if (this.replies + this.underWay >= turns) return "turns";
    if (budget !== undefined) {
      const price = this.priceOf(model);
      if (this.usd === null || price === null) return "price";
      const growth = costOf({ ...NO_TOKENS, input: Math.max(promptTokens - this.longestPrompt, 0) }, price);
      if (this.usd + (this.underWay + 1) * this.lastCost + growth > budget || budget <= 0) return "dollars";
    }
    this.longestPrompt = Math.max(this.longestPrompt, promptTokens);
    this.underWay++;
    return null;
  }

  /** A reply that broke off is paid for, but is no turn. `charged` is null if the request was turned down. */
  settle(model: string, charged: Charged | null, isWhole: boolean): void {
    this.underWay--;
    if (isWhole) this.replies++;
    if (charged === null) return;
    const { input, cached, written = 0, writtenForLong = 0, output } = charged;
    this.tokens = {
      input: this.tokens.input + input + written + writtenForLong,
      cached: this.tokens.cached + cached,
      output: this.tokens.output + output,
    };
    const price = this.priceOf(model, input + cached + written + writtenForLong);
    this.lastCost = price ? costOf(charged, price) : 0;
    this.usd = price && this.usd !== null ? this.usd + this.lastCost : null;
  }

  private priceOf(model: string, promptTokens?: number): Price | null {
    return this.price ?? listPriceOf(model, promptTokens);
  }
}
