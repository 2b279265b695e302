import list from "../../../data/prices.json" with { type: "json" };
import type { Price } from "./run.js";

/** The vendors' standard rates, and what tokens cost at them. `scripts/refresh-prices.mjs` writes the list. */

interface ListPrice extends Price {
  /** The rates for the whole of a request whose prompt has more than `above` tokens. */
  readonly long?: Price & { readonly above: number };
}

/** One reply's tokens, by how they are charged. No token is in two of these. */
export interface Charged {
  readonly input: number;
  readonly cached: number;
  /** Written to the cache, and written to it for an hour, which only Anthropic offers. */
  readonly written?: number;
  readonly writtenForLong?: number;
  readonly output: number;
}

const LIST_PRICES = new Map<string, ListPrice>(Object.entries(list.models));

/** As multiples of the price of input. */
const CACHE_WRITE = 1.25;
const LONG_CACHE_WRITE = 2;

/** Null for a model that is not listed. Anthropic's dated names, such as `…-20251001`, cost what the undated one does. */
export function listPriceOf(model: string, promptTokens = 0): Price | null {
  const price = LIST_PRICES.get(model) ?? LIST_PRICES.get(model.replace(/-\d{8}$/, ""));
  return price?.long && promptTokens > price.long.above ? price.long : (price ?? null);
}

export function isFree(price: Price | undefined): boolean {
  return price !== undefined && price.input + price.cached + price.output === 0;
}

/** In dollars. */
export function costOf({ input, cached, written = 0, writtenForLong = 0, output }: Charged, price: Price): number {
  const asInput = input + written * CACHE_WRITE + writtenForLong * LONG_CACHE_WRITE;
  return (asInput * price.input + cached * price.cached + output * price.output) / 1e6;
}
