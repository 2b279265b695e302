import type { Cause } from "../../../core/model/rule.js";

/** Causes that several clients have, each in its own words. Sharing them here keeps one cause in one cluster. */

export { BAD_TOOL_INPUT, COMMAND_TIMED_OUT, READ_DIRECTORY, TOOL_PATH_NOT_FOUND } from "../../../core/model/causes.js";

export const EDIT_TEXT_NOT_FOUND: Cause = {
  cause: "edit-text-not-found",
  class: "edit_no_match",
  nature: "friction",
  title: "An edit quotes text that is not in the file",
  advice:
    "Before an edit, read the lines that you will change and copy them exactly, with their tabs and spaces. " +
    "After a formatter or another edit has touched the file, read them again.",
};

export const BLOCKED_BY_HOOK: Cause = {
  cause: "blocked-by-hook",
  class: "harness_blocked",
  nature: "friction",
  title: "A hook blocks `{program}`",
  per: "job",
};

export const UNKNOWN_TASK: Cause = {
  cause: "unknown-background-task",
  class: "stale_reference",
  nature: "friction",
  title: "A background task is addressed after it has ended",
};

export const WRITE_BEFORE_READ: Cause = {
  cause: "write-before-read",
  class: "harness_precondition",
  nature: "friction",
  title: "A file is written before it has been read",
  advice:
    "Read a file with the Read tool before you edit or overwrite it. Seeing it through `cat` or a search does not count.",
};

export const STALE_EDIT: Cause = {
  cause: "stale-edit",
  class: "harness_precondition",
  nature: "friction",
  title: "A file is edited after it changed on disk",
  advice: "After a formatter, a linter's fix mode or a git command has run, read a file again before you edit it.",
};

export const EDIT_TEXT_NOT_UNIQUE: Cause = {
  cause: "edit-text-not-unique",
  class: "edit_no_match",
  nature: "friction",
  title: "An edit quotes text that occurs more than once",
  advice:
    "In an edit, quote enough of the surrounding lines to be unique, or set `replace_all` to change every occurrence.",
};

export const EDIT_CHANGES_NOTHING: Cause = {
  cause: "edit-changes-nothing",
  class: "edit_no_match",
  nature: "friction",
  title: "An edit's old and new text are the same",
};

export const UNKNOWN_SKILL: Cause = {
  cause: "unknown-skill",
  class: "wrong_invocation",
  nature: "friction",
  title: "There is no skill named `{subject}`",
};

export const UNKNOWN_SUBAGENT: Cause = {
  cause: "unknown-subagent",
  class: "wrong_invocation",
  nature: "friction",
  title: "There is no subagent named `{subject}`",
};

export const TOOL_UNAVAILABLE: Cause = {
  cause: "tool-unavailable",
  class: "tool_unavailable",
  nature: "friction",
  title: "The {subject} tool is not available",
};

export const MALFORMED_PATCH: Cause = {
  cause: "malformed-patch",
  class: "wrong_invocation",
  nature: "friction",
  title: "A patch is not in the format that `apply_patch` takes",
};

/** For an edit tool that has no `replace_all`. */
export const EDIT_NEEDS_MORE_CONTEXT: Cause = {
  ...EDIT_TEXT_NOT_UNIQUE,
  advice: "In an edit, quote enough of the surrounding lines to be unique.",
};

export const BLOCKED_SUBSTITUTION: Cause = {
  cause: "blocked-substitution",
  class: "harness_blocked",
  nature: "friction",
  title: "The client blocks a command because of a shell substitution in it",
  advice: "Keep substitutions out of shell commands. Run the inner command first, then write its result into the next.",
};

export const CREATE_EXISTING_FILE: Cause = {
  cause: "create-existing-file",
  class: "harness_precondition",
  nature: "friction",
  title: "A file that already exists is created again",
  advice: "Check whether a file exists before you create it. If it does, read it and edit it.",
};
