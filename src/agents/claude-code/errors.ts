import type { Excuse } from "../../model/call.js";
import type { Rule } from "../../model/rule.js";
import {
  BLOCKED_BY_HOOK,
  COMMAND_TIMED_OUT,
  EDIT_TEXT_NOT_FOUND,
  TOOL_PATH_NOT_FOUND,
  UNKNOWN_TASK,
} from "../shared-errors.js";

/** Patterns are anchored to the start of the result, because a command's output may quote the same words. */
export const ERRORS: readonly Rule[] = [
  { ...EDIT_TEXT_NOT_FOUND, patterns: [/^String to replace not found in file/] },
  { ...TOOL_PATH_NOT_FOUND, patterns: [/^(?:File|Path|Directory) does not exist/] },
  { ...COMMAND_TIMED_OUT, patterns: [/^Command timed out after/] },
  { ...BLOCKED_BY_HOOK, patterns: [/^PreToolUse:\S+ hook error/] },
  { ...UNKNOWN_TASK, patterns: [/^No (?:task|shell) found with ID/, /^(?:Shell|Task) \S+ is not running/] },
  {
    cause: "write-before-read",
    class: "harness_precondition",
    nature: "friction",
    title: "A file is written before it has been read",
    patterns: [/^File has not been read yet/],
    advice:
      "Read a file with the Read tool before you edit or overwrite it. Seeing it through `cat` or a search does not count.",
  },
  {
    cause: "stale-edit",
    class: "harness_precondition",
    nature: "friction",
    title: "A file is edited after it changed on disk",
    patterns: [/^File has been (?:unexpectedly )?modified/],
    advice: "After a formatter, a linter's fix mode or a git command has run, read a file again before you edit it.",
  },
  {
    cause: "edit-text-not-unique",
    class: "edit_no_match",
    nature: "friction",
    title: "An edit quotes text that occurs more than once",
    patterns: [/^Found \d+ matches of the string to replace/],
    advice:
      "In an edit, quote enough of the surrounding lines to be unique, or set `replace_all` to change every occurrence.",
  },
  {
    cause: "edit-changes-nothing",
    class: "edit_no_match",
    nature: "friction",
    title: "An edit's old and new text are the same",
    patterns: [/^No changes to make/],
  },
  {
    cause: "read-too-large",
    class: "harness_precondition",
    nature: "friction",
    title: "A file is too large to read at once",
    patterns: [/^File content \(.{1,30}\) exceeds maximum allowed/],
    advice: "Search a large or generated file first, then read only the part that you need, with `offset` and `limit`.",
  },
  {
    cause: "read-directory",
    class: "wrong_invocation",
    nature: "friction",
    title: "A directory is read as if it were a file",
    patterns: [/^EISDIR: /],
    advice: "The Read tool takes files only. To see what a directory holds, list it.",
  },
  {
    cause: "unknown-skill",
    class: "wrong_invocation",
    nature: "friction",
    title: "There is no skill named `{subject}`",
    patterns: [/^Unknown skill: (?<subject>\S+)/],
  },
  {
    cause: "unknown-subagent",
    class: "wrong_invocation",
    nature: "friction",
    title: "There is no subagent named `{subject}`",
    patterns: [/^Agent type '(?<subject>[^']+)' not found/],
  },
  {
    cause: "bad-tool-input",
    class: "wrong_invocation",
    nature: "friction",
    title: "The {program} tool is given parameters that it does not accept",
    per: "program",
    patterns: [/^InputValidationError/],
  },
  {
    cause: "tool-unavailable",
    class: "tool_unavailable",
    nature: "friction",
    title: "The {subject} tool is not available",
    patterns: [/^(?:Error: )?No such tool available: (?<subject>\S+)/],
  },
  {
    cause: "client-helper-missing",
    class: "tool_unavailable",
    nature: "friction",
    title: "The client cannot start its own search program",
    patterns: [/^ENOENT: no such file or directory, posix_spawn/],
  },
  {
    cause: "blocked-by-client",
    class: "harness_blocked",
    nature: "friction",
    title: "The client blocks `{subject}`",
    patterns: [/^Blocked: (?<subject>\S+)/, /^(?<subject>\S+) in '.*' was blocked\. For security/],
  },
];

const EXCUSES: readonly (readonly [Excuse, RegExp])[] = [
  ["interrupted", /^\[Request interrupted by user/],
  ["cancelled", /^(?:Sibling tool call errored|Cancelled: parallel tool call)/],
  ["declined", /^(?:The user doesn't want to|User (?:chose|rejected)|Permission (?:to use|for this action))/],
  [
    "declined",
    /^(?:Claude requested permissions to|This (?:Bash )?command (?:requires approval|contains multiple operations))/,
  ],
];

export function excuseIn(output: string): Excuse | null {
  return EXCUSES.find(([, pattern]) => pattern.test(output))?.[0] ?? null;
}
