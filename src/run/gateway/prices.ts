import type { Price } from "../../model/run.js";
import type { Charged } from "./apis.js";

/** The vendors' standard rates in December 2026: see docs/drivers.md. The first row that fits counts. */
const LIST_PRICES: readonly (readonly [models: RegExp, price: Price, longestPrompt?: number])[] = [
  [/^claude-fable-5-1$/, { input: 10, cached: 0.25, output: 50 }],
  [/^claude-fable-5$/, { input: 10, cached: 1, output: 50 }],
  [/^claude-opus-5-[56]$/, { input: 4, cached: 0.2, output: 20 }],
  [/^claude-opus-(?:5|4-[5-8])$/, { input: 5, cached: 0.5, output: 25 }],
  [/^claude-sonnet-5-[56]$/, { input: 2, cached: 0.1, output: 10 }],
  [/^claude-sonnet-5$/, { input: 2, cached: 0.2, output: 10 }],
  [/^claude-sonnet-4-6$/, { input: 3, cached: 0.3, output: 15 }],
  [/^claude-haiku-5-5$/, { input: 0.1, cached: 0.01, output: 0.5 }, 100_000],
  [/^claude-haiku-5-5$/, { input: 0.5, cached: 0.05, output: 2.5 }],
  [/^claude-haiku-4-5$/, { input: 1, cached: 0.1, output: 5 }],
  [/^gpt-6\.[23]-astra$/, { input: 8, cached: 0.4, output: 40 }, 272_000],
];

/** As multiples of the price of input. */
const CACHE_WRITE = 1.25;
const LONG_CACHE_WRITE = 2;

export function listPriceOf(model: string, promptTokens = 0): Price | null {
  const undated = model.replace(/-\d{8}$/, "");
  return (
    LIST_PRICES.find(
      ([models, , longest = Number.POSITIVE_INFINITY]) => models.test(undated) && promptTokens <= longest,
    )?.[1] ?? null
  );
}

export function costOf({ input, cached, written = 0, writtenForLong = 0, output }: Charged, price: Price): number {
  const asInput = input + written * CACHE_WRITE + writtenForLong * LONG_CACHE_WRITE;
  return (asInput * price.input + cached * price.cached + output * price.output) / 1e6;
}
