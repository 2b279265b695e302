import type { Excuse } from "../../core/model/call.js";
import type { Rule } from "../../core/model/rule.js";
import * as shared from "../shared/transcripts/causes.js";

export const ERRORS: readonly Rule[] = [
  { ...shared.EDIT_TEXT_NOT_FOUND, patterns: [/^Could not find (?:the exact text|edits\[\d+\]) in /] },
  { ...shared.EDIT_NEEDS_MORE_CONTEXT, patterns: [/^Found \d+ occurrences of (?:the text|edits\[\d+\]) in /] },
  { ...shared.EDIT_CHANGES_NOTHING, patterns: [/^No changes made to /] },
  {
    ...shared.TOOL_PATH_NOT_FOUND,
    patterns: [
      /^(?:File|Path) not found: /,
      /^ENOENT: no such file or directory, access /,
      /^Could not edit file: .*ENOENT/,
    ],
  },
  { ...shared.READ_DIRECTORY, patterns: [/^EISDIR: /] },
  { ...shared.COMMAND_TIMED_OUT, patterns: [/^Command timed out after/] },
  { ...shared.BLOCKED_BY_HOOK, patterns: [/^Tool execution was blocked/] },
  { ...shared.TOOL_UNAVAILABLE, patterns: [/^Tool (?<subject>\S+) not found$/] },
  {
    ...shared.BAD_TOOL_INPUT,
    patterns: [
      /^(?:Validation failed for tool|Edit tool input is invalid)/,
      /^(?:edits\[\d+\]\.)?oldText must not be empty/,
      /^edits\[\d+\] and edits\[\d+\] overlap/,
    ],
  },
];

export function excuseIn(error: string): Excuse | null {
  if (/^Operation aborted$|(?:^|\n)Command aborted$/.test(error)) return "interrupted";
  return error.startsWith("Skipped due to queued user message") ? "cancelled" : null;
}
