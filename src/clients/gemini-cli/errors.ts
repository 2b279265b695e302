import type { Excuse } from "../../core/model/call.js";
import type { Rule } from "../../core/model/rule.js";
import * as shared from "../shared/transcripts/causes.js";

export const TIMED_OUT = /^Command was automatically cancelled because it exceeded the timeout/;
export const SUBSTITUTION_REFUSED = /^Command (?:injection detected|substitution using .* is not allowed)/;

export const ERRORS: readonly Rule[] = [
  {
    ...shared.EDIT_TEXT_NOT_FOUND,
    patterns: [/^(?:Failed to edit, 0 occurrences found|Could not find an exact match for)/],
  },
  { ...shared.EDIT_NEEDS_MORE_CONTEXT, patterns: [/^Failed to edit, [Ee]xpected \d+ occurrences? but found/] },
  {
    ...shared.EDIT_CHANGES_NOTHING,
    patterns: [/^(?:No changes to apply|A secondary check .* no changes were necessary)/],
  },
  { ...shared.CREATE_EXISTING_FILE, patterns: [/^File already exists, cannot create/] },
  {
    ...shared.TOOL_PATH_NOT_FOUND,
    patterns: [
      /^(?:File not found|Path does not exist|Directory not found or inaccessible): /,
      /^Error listing directory: ENOENT/,
    ],
  },
  { ...shared.READ_DIRECTORY, patterns: [/^Path is a directory, not a file/] },
  {
    cause: "path-outside-workspace",
    class: "harness_blocked",
    nature: "friction",
    title: "A tool is given a path outside the workspace",
    patterns: [/^(?:Path not in workspace|File path must be within one of the workspace directories)/],
    advice: "File tools reach only the workspace and the project's temporary folder. Keep scratch files in those.",
  },
  {
    cause: "path-ignored",
    class: "harness_blocked",
    nature: "friction",
    title: "A file tool is given a path that the ignore patterns hide",
    patterns: [/^File path '.*' is ignored by /],
  },
  { ...shared.COMMAND_TIMED_OUT, patterns: [TIMED_OUT] },
  { ...shared.BLOCKED_SUBSTITUTION, patterns: [SUBSTITUTION_REFUSED] },
  { ...shared.BLOCKED_BY_HOOK, patterns: [/^(?:Tool execution blocked|Agent execution stopped by hook): /] },
  { ...shared.UNKNOWN_SKILL, patterns: [/^Skill "(?<subject>[^"]+)" not found/] },
  { ...shared.UNKNOWN_SUBAGENT, patterns: [/^Subagent '(?<subject>[^']+)' not found/] },
  { ...shared.TOOL_UNAVAILABLE, patterns: [/^Tool "(?<subject>[^"]+)" not found/] },
  {
    ...shared.BAD_TOOL_INPUT,
    patterns: [/^params(?:\/\S+)? must /, /^The '\w+' parameter (?:is required|must|cannot)/],
  },
];

const DECLINED = /^Tool execution (?:for ".*" )?(?:denied by policy|requires user confirmation)/;

/** A refusal and an interrupt have the same status, and differ only in their text. */
export function excuseIn(status: unknown, text: string): Excuse | null {
  if (status === "cancelled")
    return /^\[Operation Cancelled\].*User (?:denied|did not allow)/.test(text) ? "declined" : "interrupted";
  if (text.startsWith("Command was cancelled by user")) return "interrupted";
  if (status !== "error") return null;
  if (text.startsWith("User cancelled")) return "interrupted";
  return DECLINED.test(text) ? "declined" : null;
}
