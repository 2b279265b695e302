import type { Rule } from "../../core/model/rule.js";
import * as shared from "../shared/transcripts/causes.js";

/** For every agent that parses its commands out of the model's reply. */
export const MALFORMED_REPLY: Omit<Rule, "patterns"> = {
  cause: "malformed-reply",
  class: "wrong_invocation",
  nature: "friction",
  title: "A reply is not in the format that the agent takes its commands from",
  advice:
    "Give commands in exactly the format that the task asks for, and use that format for nothing else in a reply.",
};

export const ERRORS: readonly Rule[] = [
  { ...shared.COMMAND_TIMED_OUT, patterns: [/^Command timed out\n/] },
  { ...MALFORMED_REPLY, patterns: [/^(?:Please always provide EXACTLY ONE action|Format error:|Tool call error:)/] },
  {
    cause: "reply-cut-off",
    class: "wrong_invocation",
    nature: "friction",
    title: "A reply reaches the token limit before it gives a command",
    patterns: [/^Your previous response reached the output token limit/],
    advice: "Keep your reasoning short, and write a large file in several commands.",
  },
];
