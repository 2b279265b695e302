import * as v from "valibot";
import { DEFAULT_POLICY } from "../../core/model/policy.js";

export function wholeNumber(least: number, most: number): v.GenericSchema<number> {
  const isInRange = (value: number): boolean => Number.isInteger(value) && value >= least && value <= most;
  return v.pipe(v.number(), v.check(isInRange, `it must be a whole number from ${least} to ${most}`));
}

const GLOB = v.pipe(
  v.string(),
  v.regex(/^.{1,200}$/, "it must be a path or a glob of up to 200 characters"),
  v.check((glob) => !glob.startsWith("!"), "a path can only be protected, never opened"),
);

export const POLICY = v.strictObject({
  maxLines: v.optional(wholeNumber(1, 200), DEFAULT_POLICY.maxLines),
  noteTokens: v.optional(wholeNumber(0, 100_000), DEFAULT_POLICY.noteTokens),
  minSessions: v.optional(wholeNumber(1, 1000), DEFAULT_POLICY.minSessions),
  protect: v.optional(v.array(GLOB), []),
  alwaysAsk: v.optional(v.boolean(), DEFAULT_POLICY.alwaysAsk),
});
