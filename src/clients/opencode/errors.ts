import type { Excuse } from "../../core/model/call.js";
import type { Rule } from "../../core/model/rule.js";
import * as shared from "../shared/transcripts/causes.js";

export const ERRORS: readonly Rule[] = [
  {
    ...shared.EDIT_TEXT_NOT_FOUND,
    patterns: [
      /^(?:Could not find oldString|oldString not found)/,
      /^apply_patch verification failed: (?:Error: )?Failed to find/,
    ],
  },
  { ...shared.EDIT_TEXT_NOT_UNIQUE, patterns: [/^Found multiple (?:exact )?matches for oldString/] },
  { ...shared.EDIT_CHANGES_NOTHING, patterns: [/^(?:No changes to apply|oldString and newString must be different)/] },
  { ...shared.WRITE_BEFORE_READ, patterns: [/^You must read (?:the )?file .* before overwriting it/] },
  { ...shared.STALE_EDIT, patterns: [/^File .* has been modified since it was last read/] },
  {
    ...shared.TOOL_PATH_NOT_FOUND,
    patterns: [
      /^File not found: /,
      /^File \/.* not found$/,
      /^apply_patch verification failed: (?:Error: )?Failed to read/,
    ],
  },
  {
    ...shared.MALFORMED_PATCH,
    patterns: [/^apply_patch verification failed: (?:Error: )?(?:Invalid patch|no hunks)/, /^patch rejected: empty/],
  },
  { ...shared.COMMAND_TIMED_OUT, patterns: [/^Command timed out after/] },
  { ...shared.UNKNOWN_SKILL, patterns: [/^Skill "(?<subject>[^"]+)" not found/] },
  { ...shared.UNKNOWN_SUBAGENT, patterns: [/^Unknown agent type: (?<subject>\S+)/] },
  {
    ...shared.TOOL_UNAVAILABLE,
    patterns: [
      /^The arguments provided to the tool are invalid: Model tried to call unavailable tool '(?<subject>[^']+)'/,
    ],
  },
  {
    ...shared.BAD_TOOL_INPUT,
    patterns: [/^The \S+ tool was called with invalid arguments/, /^The arguments provided to the tool are invalid/],
  },
];

export function excuseIn(error: string): Excuse | null {
  if (/^(?:Tool execution aborted|The operation was aborted)/.test(error)) return "interrupted";
  if (error === "Cancelled") return "cancelled";
  return /^The user (?:rejected permission|has specified a rule|dismissed)/.test(error) ? "declined" : null;
}
