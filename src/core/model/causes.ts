import type { Cause } from "./rule.js";

/** Causes that more than one family of rules, or a client's own tools too, can have. */

export const TOOL_PATH_NOT_FOUND: Cause = {
  cause: "tool-path-not-found",
  class: "file_not_found",
  nature: "friction",
  title: "A file or folder is looked for at a path where it is not",
  advice: "Do not guess a file's path. If you have not seen it in this session, list or search for it first.",
};

export const COMMAND_TIMED_OUT: Cause = {
  cause: "timed-out",
  class: "timeout",
  nature: "friction",
  title: "`{program}` runs into the time limit",
  per: "job",
};

export const READ_DIRECTORY: Cause = {
  cause: "read-directory",
  class: "wrong_invocation",
  nature: "friction",
  title: "A directory is read as if it were a file",
  advice: "The Read tool takes files only. To see what a directory holds, list it.",
};

export const BAD_TOOL_INPUT: Cause = {
  cause: "bad-tool-input",
  class: "wrong_invocation",
  nature: "friction",
  title: "The {program} tool is given parameters that it does not accept",
  per: "program",
};

export const COMMAND_NOT_FOUND: Cause = {
  cause: "command-not-found",
  class: "command_not_found",
  nature: "friction",
  title: "`{program}` is not on the PATH",
  unmistakable: true,
};

export const SHELL_SYNTAX: Cause = {
  cause: "shell-syntax",
  class: "shell_syntax",
  nature: "friction",
  title: "The shell cannot parse the command",
  unmistakable: true,
};

export const READ_ONLY_VARIABLE: Cause = {
  cause: "read-only-variable",
  class: "shell_syntax",
  nature: "friction",
  title: "The shell variable `{subject}` is read-only",
  unmistakable: true,
};

export const CD_MISSING_DIRECTORY: Cause = {
  cause: "cd-missing-directory",
  class: "file_not_found",
  nature: "friction",
  title: "`cd` is given `{subject}`, which is not there",
};

export const MISSING_PATH: Cause = {
  cause: "missing-path",
  class: "file_not_found",
  nature: "friction",
  title: "A shell command is given `{subject}`, which is not there",
};

export const NOT_AUTHENTICATED: Cause = {
  cause: "not-authenticated",
  class: "permission",
  nature: "friction",
  title: "`{program}` is not signed in",
  per: "program",
};

export const UNKNOWN_OPTION: Cause = {
  cause: "unknown-option",
  class: "usage_error",
  nature: "friction",
  title: "`{program}` has no option `{subject}`",
  spell: (flag) => (flag.startsWith("-") ? flag : `${flag.length === 1 ? "-" : "--"}${flag}`),
  per: "program",
};

export const FAILING_TESTS: Cause = {
  cause: "failing-tests",
  class: "test_failure",
  nature: "work",
  title: "`{program}` reports failing tests",
  per: "job",
};

export const CRASH: Cause = {
  cause: "crash",
  class: "runtime_error",
  nature: "work",
  title: "`{program}` crashes",
  per: "job",
};

export const CONNECTION_REFUSED: Cause = {
  cause: "connection-refused",
  class: "network",
  nature: "friction",
  title: "`{program}` is refused a connection",
  per: "job",
};

export const NETWORK_UNREACHABLE: Cause = {
  cause: "network-unreachable",
  class: "network",
  nature: "friction",
  title: "`{program}` cannot reach the network",
  per: "program",
};
