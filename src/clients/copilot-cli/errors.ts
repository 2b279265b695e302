import type { Excuse } from "../../core/model/call.js";
import type { Rule } from "../../core/model/rule.js";
import * as shared from "../shared/transcripts/causes.js";

/** Ends the output of a command that outlasted the agent's wait, and that the agent then gave up on. */
export const GAVE_UP_WAITING = "The command was still running after its wait, and was stopped.";

export const ERRORS: readonly Rule[] = [
  {
    ...shared.EDIT_TEXT_NOT_FOUND,
    patterns: [/^No match found(?:$|: old_str)/, /^Failed to apply patch: .*Failed to find/],
  },
  { ...shared.EDIT_NEEDS_MORE_CONTEXT, patterns: [/^Multiple matches found/] },
  { ...shared.CREATE_EXISTING_FILE, patterns: [/^Path (?:.* )?already exists/] },
  { ...shared.TOOL_PATH_NOT_FOUND, patterns: [/^(?:Path|Parent directory) (?:.* )?does not exist/] },
  { ...shared.MALFORMED_PATCH, patterns: [/^Failed to parse patch/] },
  { ...shared.COMMAND_TIMED_OUT, patterns: [new RegExp(`^${GAVE_UP_WAITING}$`, "m")] },
  { ...shared.UNKNOWN_TASK, patterns: [/^(?:Invalid shell ID|shellId: \S+ was already stopped)/] },
  { ...shared.BLOCKED_BY_HOOK, patterns: [/^Denied by preToolUse hook/] },
  { ...shared.BLOCKED_SUBSTITUTION, patterns: [/^Command blocked: contains dangerous shell expansion/] },
  {
    cause: "kill-without-pid",
    class: "harness_blocked",
    nature: "friction",
    title: "The client refuses to end a process without its id",
    patterns: [/^Command not executed\. The '(?:kill|pkill|killall)' command/],
    advice: "End a process with `kill` and its numeric id. Find the id first, in a command of its own.",
  },
  { ...shared.UNKNOWN_SKILL, patterns: [/^Skill not found: (?<subject>\S+)/, /^Skill "(?<subject>[^"]+)" not found/] },
  { ...shared.UNKNOWN_SUBAGENT, patterns: [/^Unknown agent_type: (?<subject>\S+)\. /] },
  { ...shared.TOOL_UNAVAILABLE, patterns: [/^Tool '(?<subject>[^']+)' does not exist/] },
  {
    ...shared.BAD_TOOL_INPUT,
    patterns: [/^(?:Invalid input: |Multiple validation errors:|"[\w.]+": (?:Required|Expected|Invalid))/],
  },
];

/** The client also says `denied` of what a hook or its own checks block, which are failures. */
export function excuseIn(code: unknown, message: string): Excuse | null {
  if (code !== "denied" && code !== "rejected") return null;
  return /^(?:Denied by preToolUse hook|Command blocked|Command not executed)/.test(message) ? null : "declined";
}

/** For the outcome of a request for permission. */
export function excuseOfPermission(kind: string): Excuse | null {
  if (kind === "cancelled") return "cancelled";
  return kind.startsWith("denied") ? "declined" : null;
}
