import * as v from "valibot";
import { wholeNumber } from "./policy.js";

const TEXT = v.pipe(v.string(), v.nonEmpty("it must not be empty"));

/** Defaults for the flags that choose who writes a fix. */
export const WRITER = v.strictObject({
  llm: v.optional(TEXT),
  command: v.optional(TEXT),
  model: v.optional(TEXT),
  baseUrl: v.optional(v.pipe(v.string(), v.regex(/^https?:\/\/\S+$/, "it must be an http or https address"))),
  timeoutSeconds: v.optional(wholeNumber(1, 86_400)),
});
