import * as v from "valibot";
import { messageOf } from "../../core/model/errors.js";
import type { Rule } from "../../core/model/rule.js";
import { FAILURE_CLASSES } from "../../core/model/signature.js";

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
