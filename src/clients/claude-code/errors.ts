import type { Excuse } from "../../core/model/call.js";
import type { Rule } from "../../core/model/rule.js";
import * as shared from "../shared/transcripts/causes.js";

export const STOPPED_BY_HOOK = /^(?:PreToolUse:\S+ hook error|Execution stopped by PreToolUse hook)/;

/** Patterns are anchored to the start of the result, because a command's output may quote the same words. */
export const ERRORS: readonly Rule[] = [
  { ...shared.EDIT_TEXT_NOT_FOUND, patterns: [/^String to replace not found in file/] },
  { ...shared.TOOL_PATH_NOT_FOUND, patterns: [/^(?:File|Path|Directory) does not exist(?:: (?<word>\S+))?/] },
  { ...shared.COMMAND_TIMED_OUT, patterns: [/^(?:Command|Ripgrep search) timed out after/] },
  { ...shared.BLOCKED_BY_HOOK, patterns: [STOPPED_BY_HOOK, /^Permission denied by hook/] },
  { ...shared.UNKNOWN_TASK, patterns: [/^No (?:task|shell) found with ID/, /^(?:Shell|Task) \S+ is not running/] },
  { ...shared.WRITE_BEFORE_READ, patterns: [/^File has not been read yet/] },
  { ...shared.STALE_EDIT, patterns: [/^File has been (?:unexpectedly )?modified/] },
  { ...shared.EDIT_TEXT_NOT_UNIQUE, patterns: [/^Found \d+ matches of the string to replace/] },
  { ...shared.EDIT_CHANGES_NOTHING, patterns: [/^No changes to make/] },
  {
    cause: "read-too-large",
    class: "harness_precondition",
    nature: "friction",
    title: "A file is too large to read at once",
    patterns: [/^File content \(.{1,30}\) exceeds maximum allowed/],
    advice: "Search a large or generated file first, then read only the part that you need, with `offset` and `limit`.",
  },
  { ...shared.READ_DIRECTORY, patterns: [/^EISDIR: /] },
  { ...shared.UNKNOWN_SKILL, patterns: [/^Unknown skill: (?<subject>\S+)/] },
  {
    cause: "skill-not-for-model",
    class: "wrong_invocation",
    nature: "friction",
    title: "`{subject}` is called as a skill, but only the user can run it",
    patterns: [/^Skill (?<subject>\S+) (?:cannot be used with \w+ tool|is not a prompt-based skill)/],
  },
  { ...shared.CREATE_EXISTING_FILE, patterns: [/^Cannot create new file - file already exists/] },
  {
    cause: "wrong-tool-for-file",
    class: "wrong_invocation",
    nature: "friction",
    title: "The {program} tool is given a kind of file that it does not take",
    patterns: [/^(?:This tool cannot read binary files|File is a Jupyter Notebook|File is too large to edit)/],
  },
  {
    cause: "not-in-plan-mode",
    class: "harness_precondition",
    nature: "friction",
    title: "Plan mode is left when it is not on",
    patterns: [/^You are not in plan mode/],
  },
  {
    cause: "fetch-refused",
    class: "harness_blocked",
    nature: "friction",
    title: "The client will not fetch from `{subject}`",
    patterns: [
      /^Claude Code is unable to fetch from (?<subject>\S+)/,
      /^Unable to verify if domain (?<subject>\S+) is safe/,
    ],
  },
  {
    cause: "path-denied-by-settings",
    class: "harness_blocked",
    nature: "friction",
    title: "A file tool is given a path that the permission settings deny",
    patterns: [/^File is in a directory that is denied by your permission settings/],
  },
  { ...shared.UNKNOWN_SUBAGENT, patterns: [/^Agent type '(?<subject>[^']+)' not found/] },
  { ...shared.BAD_TOOL_INPUT, patterns: [/^InputValidationError/] },
  { ...shared.TOOL_UNAVAILABLE, patterns: [/^(?:Error: )?No such tool available: (?<subject>\S+)/] },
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
