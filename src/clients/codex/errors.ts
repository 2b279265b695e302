import type { Excuse } from "../../core/model/call.js";
import type { Rule } from "../../core/model/rule.js";
import * as shared from "../shared/transcripts/causes.js";

export const ERRORS: readonly Rule[] = [
  { ...shared.EDIT_TEXT_NOT_FOUND, patterns: [/^apply_patch verification failed: Failed to find/] },
  { ...shared.TOOL_PATH_NOT_FOUND, patterns: [/^apply_patch verification failed: Failed to read/] },
  { ...shared.COMMAND_TIMED_OUT, patterns: [/^command timed out after/] },
  { ...shared.BLOCKED_BY_HOOK, patterns: [/^Command blocked by PreToolUse hook/] },
  { ...shared.UNKNOWN_TASK, patterns: [/^write_stdin failed: Unknown process id/] },
  { ...shared.BAD_TOOL_INPUT, patterns: [/^failed to parse function arguments/] },
  { ...shared.TOOL_UNAVAILABLE, patterns: [/^unsupported (?:custom tool )?call: (?<subject>\S+)/] },
  { ...shared.MALFORMED_PATCH, patterns: [/^apply_patch verification failed: invalid/] },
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
    patterns: [/^(?:exec_command failed|execution error).*Sandbox\(Denied/s, /^failed in sandbox .*sandbox denied/s],
  },
];

const DECLINED =
  /^(?:exec_command failed.*Rejected\(|(?:exec command |patch )?rejected by (?:user|configuration)|patch rejected: [^\n]*rejected by user)/s;

export function excuseIn(output: string): Excuse | null {
  if (/^aborted\b/.test(output)) return "interrupted";
  return DECLINED.test(output) ? "declined" : null;
}
