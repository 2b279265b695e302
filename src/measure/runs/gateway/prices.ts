import type { Price } from "../../../core/model/run.js";
import type { Charged } from "./bounds.js";

type Row = readonly [models: RegExp, price: Price, longestPrompt?: number];

/** The vendors' standard rates in December 2026, from Anthropic's list and LiteLLM 1.115.1. The first row that fits counts. */
const LIST_PRICES: readonly Row[] = [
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
  ...openai(/^gpt-6\.[23]-astra$/, { input: 8, cached: 0.4, output: 40 }),
  ...openai(/^gpt-6-astra$/, { input: 10, cached: 1, output: 50 }),
  ...openai(/^gpt-6\.[12]-sol$/, { input: 2, cached: 0.1, output: 10 }),
  ...openai(/^gpt-6-sol$/, { input: 2, cached: 0.2, output: 10 }),
  ...openai(/^gpt-6\.1-terra$/, { input: 1, cached: 0.05, output: 5 }),
  ...openai(/^gpt-6-luna$/, { input: 0.1, cached: 0.01, output: 0.5 }),
  ...openai(/^gpt-(?:5\.5|5\.6-sol|daybreak-blue-latest)$/, { input: 5, cached: 0.5, output: 30 }),
  ...openai(/^gpt-5\.6-terra$/, { input: 2, cached: 0.2, output: 12 }),
  ...openai(/^gpt-5\.6-luna$/, { input: 0.2, cached: 0.02, output: 1.2 }),
  ...openai(/^gpt-daybreak-red-latest$/, { input: 12.5, cached: 1.25, output: 75 }),
];

/** OpenAI charges more for the whole of a long request. */
function openai(models: RegExp, price: Price): Row[] {
  const long = { input: 2 * price.input, cached: 2 * price.cached, output: 1.5 * price.output };
  return [
    [models, price, 272_000],
    [models, long],
  ];
}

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

export function isFree(price: Price | undefined): boolean {
  return price !== undefined && price.input + price.cached + price.output === 0;
}

export function costOf({ input, cached, written = 0, writtenForLong = 0, output }: Charged, price: Price): number {
  const asInput = input + written * CACHE_WRITE + writtenForLong * LONG_CACHE_WRITE;
  return (asInput * price.input + cached * price.cached + output * price.output) / 1e6;
}
