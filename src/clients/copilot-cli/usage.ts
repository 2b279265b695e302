import { sum } from "../../core/model/collections.js";
import type { Tokens } from "../../core/model/episode.js";
import { asNumber, asObject } from "../../core/model/json.js";

export const NO_TOKENS: Tokens = { input: 0, cached: 0, output: 0 };

/** Adds up the `modelMetrics` of a shutdown, whose input includes the cache. */
export function totalsIn(modelMetrics: unknown): Tokens {
  const usages = Object.values(asObject(modelMetrics)).map((metrics) => asObject(asObject(metrics).usage));
  const count = (name: string): number => sum(usages, (usage) => asNumber(usage[name]) ?? 0);
  const cached = count("cacheReadTokens");
  return { input: count("inputTokens") - cached, cached, output: count("outputTokens") };
}

/**
 * What a run of the client used beyond the `reportedOutput` of its own messages. Nothing says whether the totals of a
 * resumed session include the `earlier` ones, so they are taken to if they have room for them.
 */
export function unreportedTokens(totals: Tokens, earlier: Tokens, reportedOutput: number): Tokens {
  const output = totals.output - reportedOutput;
  const carriesOn = output >= earlier.output && totals.input >= earlier.input && totals.cached >= earlier.cached;
  const counted = carriesOn ? earlier : NO_TOKENS;
  return {
    input: totals.input - counted.input,
    cached: totals.cached - counted.cached,
    output: Math.max(output - counted.output, 0),
  };
}
