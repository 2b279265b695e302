import type { Excuse } from "../../core/model/call.js";
import type { Rule } from "../../core/model/rule.js";
import { ERRORS as AGENT_ERRORS } from "../atif/errors.js";
import * as shared from "../shared/transcripts/causes.js";

/** Spans, like trajectories, may be any agent's. */
export const ERRORS: readonly Rule[] = [{ ...shared.COMMAND_TIMED_OUT, patterns: [/^Timed out\n/] }, ...AGENT_ERRORS];

/** The conventions leave the values of `error.type` open. These are plain words and the usual exceptions' names. */
const EXCUSES: readonly (readonly [Excuse, RegExp])[] = [
  ["declined", /^(?:(?:user_?)?(?:declined|rejected)|user_?denied)$/i],
  ["interrupted", /(?:^|\.)(?:interrupted(?:Exception)?|KeyboardInterrupt|aborted|AbortError)$/i],
  ["cancelled", /(?:^|\.)(?:Operation|Task)?cancell?(?:ed|ation)(?:Error|Exception)?$/i],
];

export function excuseFor(errorType: string | null): Excuse | null {
  return EXCUSES.find(([, pattern]) => pattern.test(errorType ?? ""))?.[0] ?? null;
}

/** Puts a timeout, which only `error.type` may show, into words that a rule can find. */
export function withErrorType(output: string, errorType: string | null): string {
  return /(?:^|\.)timeout(?:Error|Exception|Expired)?$/i.test(errorType ?? "") ? `Timed out\n${output}` : output;
}
