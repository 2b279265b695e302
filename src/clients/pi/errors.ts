import type { Excuse } from "../../core/model/call.js";
import type { Rule } from "../../core/model/rule.js";
import {
  BAD_TOOL_INPUT,
  BLOCKED_BY_HOOK,
  COMMAND_TIMED_OUT,
  EDIT_CHANGES_NOTHING,
  EDIT_NEEDS_MORE_CONTEXT,
  EDIT_TEXT_NOT_FOUND,
  READ_DIRECTORY,
  TOOL_PATH_NOT_FOUND,
  TOOL_UNAVAILABLE,
} from "../shared/transcripts/causes.js";

export const ERRORS: readonly Rule[] = [
  { ...EDIT_TEXT_NOT_FOUND, patterns: [/^Could not find (?:the exact text|edits\[\d+\]) in /] },
  { ...EDIT_NEEDS_MORE_CONTEXT, patterns: [/^Found \d+ occurrences of (?:the text|edits\[\d+\]) in /] },
  { ...EDIT_CHANGES_NOTHING, patterns: [/^No changes made to /] },
  {
    ...TOOL_PATH_NOT_FOUND,
    patterns: [
      /^(?:File|Path) not found: /,
      /^ENOENT: no such file or directory, access /,
      /^Could not edit file: .*ENOENT/,
    ],
  },
  { ...READ_DIRECTORY, patterns: [/^EISDIR: /] },
  { ...COMMAND_TIMED_OUT, patterns: [/^Command timed out after/] },
  { ...BLOCKED_BY_HOOK, patterns: [/^Tool execution was blocked/] },
  { ...TOOL_UNAVAILABLE, patterns: [/^Tool (?<subject>\S+) not found$/] },
  {
    ...BAD_TOOL_INPUT,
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
