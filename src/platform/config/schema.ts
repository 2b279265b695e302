/** The settings that `config.json` may hold, and their defaults. */

import { isAbsolute } from "node:path";
import * as v from "valibot";
import { messageOf } from "../../core/model/errors.js";
import { DEFAULT_POLICY } from "../../core/model/policy.js";
import type { Rule } from "../../core/model/rule.js";
import { FAILURE_CLASSES } from "../../core/model/signature.js";

function wholeNumber(least: number, most: number): v.GenericSchema<number> {
  const isInRange = (value: number): boolean => Number.isInteger(value) && value >= least && value <= most;
  return v.pipe(v.number(), v.check(isInRange, `it must be a whole number from ${least} to ${most}`));
}

const GLOB = v.pipe(
  v.string(),
  v.regex(/^.{1,200}$/, "it must be a path or a glob of up to 200 characters"),
  v.check((glob) => !glob.startsWith("!"), "a path can only be protected, never opened"),
);

const POLICY = v.strictObject({
  maxLines: v.optional(wholeNumber(1, 200), DEFAULT_POLICY.maxLines),
  noteTokens: v.optional(wholeNumber(0, 100_000), DEFAULT_POLICY.noteTokens),
  minSessions: v.optional(wholeNumber(1, 1000), DEFAULT_POLICY.minSessions),
  protect: v.optional(v.array(GLOB), []),
  alwaysAsk: v.optional(v.boolean(), DEFAULT_POLICY.alwaysAsk),
});

const PATTERN = v.pipe(
  v.string(),
  v.rawTransform(({ dataset, addIssue, NEVER }) => {
    try {
      return new RegExp(dataset.value, "m");
    } catch (error) {
      addIssue({ message: messageOf(error) });
      return NEVER;
    }
  }),
);

/** A user's own rule, as the config file spells it. */
export const RULE = v.pipe(
  v.strictObject({
    cause: v.pipe(v.string(), v.regex(/^[a-z][a-z\d-]{0,59}$/, "it must be a short name such as vpn-down")),
    title: v.pipe(v.string(), v.regex(/^.{1,200}$/, "it must be one line of up to 200 characters")),
    pattern: v.pipe(
      PATTERN,
      v.check((pattern) => !pattern.test(""), "it matches even where there is no output"),
    ),
    command: v.optional(PATTERN),
    class: v.optional(v.picklist(FAILURE_CLASSES), "other"),
    nature: v.optional(v.picklist(["friction", "work"]), "friction"),
    per: v.optional(v.picklist(["program", "job"])),
    unmistakable: v.optional(v.boolean()),
  }),
  v.forward(
    v.check(
      ({ title, pattern }) => !title.includes("{subject}") || String(pattern).includes("(?<subject>"),
      "{subject} needs a group (?<subject>…) in the pattern",
    ),
    ["title"],
  ),
  v.transform(({ pattern, ...rest }): Rule => ({ ...rest, patterns: [pattern] })),
);

const TEXT = v.pipe(v.string(), v.nonEmpty("it must not be empty"));

/** Defaults for the flags that choose who writes a fix. */
const WRITER = v.strictObject({
  llm: v.optional(TEXT),
  command: v.optional(TEXT),
  model: v.optional(TEXT),
  baseUrl: v.optional(v.pipe(v.string(), v.regex(/^https?:\/\/\S+$/, "it must be an http or https address"))),
  timeoutSeconds: v.optional(wholeNumber(1, 86_400)),
});

/** What a tick may do with nobody watching. */
const SCHEDULE = v.strictObject({
  apply: v.optional(v.boolean(), false),
  useWriter: v.optional(v.boolean(), false),
  atlas: v.optional(
    v.custom<string | false>(
      (path) => path === false || (typeof path === "string" && isAbsolute(path) && /\.html?$/i.test(path)),
      "it must be false, or the absolute path of an .html file",
    ),
  ),
});

export const CONFIG = v.strictObject({
  rules: v.optional(v.pipe(v.array(RULE), v.maxLength(500, "there can be at most 500")), []),
  gate: v.optional(POLICY, {}),
  writer: v.optional(WRITER),
  schedule: v.optional(SCHEDULE, {}),
});

export type Config = v.InferOutput<typeof CONFIG>;

export const DEFAULT_CONFIG: Config = v.parse(CONFIG, {});
