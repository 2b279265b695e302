import type { Excuse } from "../../model/call.js";
import type { Rule } from "../../model/rule.js";
import {
  BLOCKED_BY_HOOK,
  COMMAND_TIMED_OUT,
  EDIT_TEXT_NOT_FOUND,
  TOOL_PATH_NOT_FOUND,
  UNKNOWN_TASK,
} from "../shared-errors.js";

export const ERRORS: readonly Rule[] = [
  { ...EDIT_TEXT_NOT_FOUND, patterns: [/^apply_patch verification failed: Failed to find/] },
  { ...TOOL_PATH_NOT_FOUND, patterns: [/^apply_patch verification failed: Failed to read/] },
  { ...COMMAND_TIMED_OUT, patterns: [/^command timed out after/] },
  { ...BLOCKED_BY_HOOK, patterns: [/^Command blocked by PreToolUse hook/] },
  { ...UNKNOWN_TASK, patterns: [/^write_stdin failed: Unknown process id/] },
  {
    cause: "malformed-patch",
    class: "wrong_invocation",
    nature: "friction",
    title: "A patch is not in the format that `apply_patch` takes",
    patterns: [/^apply_patch verification failed: invalid/],
  },
  {
    cause: "stdin-closed",
    class: "wrong_invocation",
    nature: "friction",
    title: "Input is sent to a command that was started without a terminal",
    patterns: [/^write_stdin failed: stdin is closed/],
    advice: "If you will need to type into a command or interrupt it, start it with `tty` set to true.",
  },
  {
    cause: "denied-by-client-sandbox",
    class: "permission",
    nature: "friction",
    title: "The client's sandbox denies `{program}`",
    per: "program",
    patterns: [/^exec_command failed.*Sandbox\(Denied/s],
  },
];

export function excuseIn(output: string): Excuse | null {
  if (/^aborted\b/.test(output)) return "interrupted";
  return /^(?:exec_command failed.*Rejected\(|(?:exec command|patch) rejected by user)/s.test(output)
    ? "declined"
    : null;
}
