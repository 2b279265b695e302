import type { Rule } from "../model/rule.js";

/** Causes that several clients have, each in its own words. Sharing them here keeps one cause in one cluster. */

type Cause = Omit<Rule, "patterns">;

export const EDIT_TEXT_NOT_FOUND: Cause = {
  cause: "edit-text-not-found",
  class: "edit_no_match",
  nature: "friction",
  title: "An edit quotes text that is not in the file",
  advice:
    "Before an edit, read the lines that you will change and copy them exactly, with their tabs and spaces. " +
    "After a formatter or another edit has touched the file, read them again.",
};

export const TOOL_PATH_NOT_FOUND: Cause = {
  cause: "tool-path-not-found",
  class: "file_not_found",
  nature: "friction",
  title: "A file tool is given a path that is not there",
  advice: "Do not guess a file's path. If you have not seen it in this session, list or search for it first.",
};

export const COMMAND_TIMED_OUT: Cause = {
  cause: "timed-out",
  class: "timeout",
  nature: "friction",
  title: "`{program}` runs into the time limit",
  per: "job",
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
