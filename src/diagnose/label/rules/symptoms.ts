import {
  BAD_TOOL_INPUT,
  COMMAND_TIMED_OUT,
  CRASH,
  FAILING_TESTS,
  NOT_AUTHENTICATED,
  READ_DIRECTORY,
} from "../../../core/model/causes.js";
import type { Rule } from "../../../core/model/rule.js";

/**
 * Everyday words in which any program may say what went wrong. They are too common to look for in a whole output, so
 * they are tried only on the error line of a call that is known to have failed, and that no other rule explains.
 */
export const SYMPTOM_RULES: readonly Rule[] = [
  { ...COMMAND_TIMED_OUT, patterns: [/\btimed out\b|\btimeout (?:waiting|exceeded|after)|\bdeadline exceeded/i] },
  { ...READ_DIRECTORY, patterns: [/^(?:cat|head|tail|sed|wc|nl|grep): .*: Is a directory/] },
  { ...BAD_TOOL_INPUT, patterns: [/^MCP error -32602|^(?:Argument|Input) Validation Error/i] },
  {
    cause: "tool-server-down",
    class: "tool_unavailable",
    nature: "friction",
    title: "The server behind the {program} tool is not connected",
    patterns: [/^(?:Not connected$|MCP error -32000: Connection closed|Browser extension is not connected)/],
  },
  {
    cause: "rate-limited",
    class: "network",
    nature: "friction",
    title: "`{program}` runs into a rate limit",
    patterns: [/\brate limit|\btoo many requests|\bquota exceeded/i],
  },
  {
    cause: "access-refused",
    class: "permission",
    nature: "friction",
    title: "`{program}` is refused access by a server",
    patterns: [/\b(?:error:?|status|code|HTTP) 403\b|\bforbidden\b|\bnot accessible by\b|\bSAML enforcement/i],
  },
  {
    ...NOT_AUTHENTICATED,
    patterns: [
      /\bunauthori[sz]ed\b|\bnot (?:logged|signed) in\b|\b(?:invalid|expired|missing) (?:api key|token|credentials)/i,
    ],
  },
  {
    cause: "server-error",
    class: "network",
    nature: "friction",
    title: "`{program}` is answered with a server error",
    patterns: [
      /\b(?:error:?|status|code|HTTP) 50[0234]\b|\b(?:bad gateway|service unavailable|internal server error)/i,
    ],
  },
  {
    cause: "process-already-ended",
    class: "stale_reference",
    nature: "friction",
    title: "`kill` is given a process that has already ended",
    patterns: [/\bkill\b.*\bno such process/i],
  },
  {
    cause: "database-locked",
    class: "runtime_error",
    nature: "friction",
    title: "`{program}` finds its database locked by another process",
    patterns: [/\bdatabase is locked/],
  },
  {
    cause: "needs-terminal",
    class: "usage_error",
    nature: "friction",
    title: "`{program}` wants a terminal or an editor, and the agent has none",
    per: "job",
    patterns: [
      /\bnot a (?:tty|terminal)\b|\bproblem with the editor\b|\/dev\/tty\b|\b(?:requires an|non-) ?interactive/i,
    ],
  },
  {
    cause: "directory-not-empty",
    class: "usage_error",
    nature: "friction",
    title: "`{program}` is given a directory that is not empty",
    patterns: [/\bdirectory not empty|\bENOTEMPTY\b/i],
  },
  {
    cause: "already-exists",
    class: "usage_error",
    nature: "friction",
    title: "`{program}` is asked to create what already exists",
    per: "job",
    patterns: [/\balready exists\b|: File exists\b|\bEEXIST\b/],
  },
  {
    cause: "command-line-too-long",
    class: "usage_error",
    nature: "friction",
    title: "A command line is too long for the system",
    patterns: [/\bargument list too long|\bcommand line (?:cannot be assembled|is too long)/i],
  },
  {
    cause: "file-not-found",
    class: "file_not_found",
    nature: "friction",
    title: "`{program}` is given a file that is not there",
    patterns: [/\bno such file or directory|\bENOENT\b|\bcannot find the (?:file|path) specified/i],
  },
  {
    ...FAILING_TESTS,
    patterns: [/^\W{0,4}FAIL(?:ED)?\b|^AssertionError\b|\b[1-9]\d* failed\b/],
  },
  {
    ...CRASH,
    patterns: [/^[\w.]+(?:Error|Exception)(?: \[\w+\])?: |\((?:\w+::)*\w+Error\)$/],
  },
];
