import type { CallResult } from "../../core/model/call.js";
import type { LazyResult } from "../../core/model/events.js";
import { stoppedCluster } from "../../core/model/guard-message.js";
import { asObject, asString, type JsonObject } from "../../core/model/json.js";
import { excuseIn, STOPPED_BY_HOOK } from "./errors.js";
import { exitCodeIn } from "./hooks.js";

/** One line of a person's prose, as opposed to the `program: message` form of an error. */
const TYPED_REASON = /^(?!<|.*: ).*\b(?:I|we|you|please|let's|don't|instead)\b.*$/i;

export function resultOfError(text: string, version: string | null): CallResult {
  // Versions before 2.0.37 give no exit code.
  const exit = /^Exit code (-?\d+)\n?/.exec(text);
  const output = text.slice(exit?.[0].length ?? 0).replace(/^<tool_use_error>|<\/tool_use_error>\s*$/g, "");
  // Version 2.0 can record a refusal as nothing but the user's reason.
  const isBareRefusal = !exit && version?.startsWith("2.0.") && text.length < 1_000 && TYPED_REASON.test(text);
  const excuse = excuseIn(output) ?? (isBareRefusal ? "declined" : null);
  return { output, exitCode: exit ? Number(exit[1]) : null, flagged: exit?.[1] !== "0", excuse };
}

/** Later versions say in fields of the record that a call was refused. Its text may then be in anyone's words. */
export function withRefusal(result: CallResult, { permissionDecision, toolDenialKind }: JsonObject): CallResult {
  const { decision, source } = asObject(permissionDecision);
  if (decision !== "reject" && typeof toolDenialKind !== "string") return result;
  // A call that a `PreToolUse` hook stops, ours included, was a mistake that a note could prevent.
  if (STOPPED_BY_HOOK.test(result.output) || stoppedCluster(result.output) !== null) return result;
  const excuse = result.excuse ?? "declined";
  const isByUser = asString(source)?.startsWith("user") ?? toolDenialKind === "user-rejected";
  return { ...result, excuse, declinedBy: excuse !== "declined" ? null : isByUser ? "user" : "policy" };
}

/** The last line of an output, if it is the shell's own error. */
const SHELL_ERROR = /(?:^|\n)(?:\(eval\)(?::[a-z]+)?:\d+|\/\S*bash): .*\s*$/;
const NO_OUTPUT = /^\(\w+ completed with no output\)$/;

/** A result that the client does not call an error. `textOf` is called only if the text matters. */
export function resultOfSuccess({ toolUseResult, isSidechain }: JsonObject, textOf: () => string): LazyResult {
  const unflagged = { flagged: false, excuse: null };
  if (exitCodeIn(asObject(toolUseResult)) !== 0)
    return { output: textOf().replace(NO_OUTPUT, ""), exitCode: 1, ...unflagged };
  // A subagent's records may leave the details out, and with them the only sign of that exit code.
  const isInDoubt = toolUseResult === undefined && isSidechain === true && SHELL_ERROR.test(textOf().slice(-500));
  return { output: textOf, exitCode: isInDoubt ? null : 0, ...unflagged };
}

/** A command that outlives its time limit is moved to the background, and the client does not call that an error. */
export function resultOfTimeout(limitMs: number, text: string): CallResult {
  return { output: `Command timed out after ${limitMs} ms\n${text}`, exitCode: null, flagged: true, excuse: null };
}

/** How a `<task-notification>` says that a task ended. Its output is in a file, which no transcript holds. */
export function endOfTask(text: string): { task: string; result: CallResult } | null {
  const task = /^\s*<task-notification>\s*<task-id>([^<]+)</.exec(text)?.[1];
  const status = /<status>(completed|failed|killed|stopped)<\/status>/.exec(text)?.[1];
  if (task === undefined || status === undefined) return null;
  const code = /exit code (-?\d+)\)?<\/summary>/.exec(text)?.[1];
  const flagged = status === "failed";
  const exitCode = code === undefined ? null : Number(code);
  const excuse = flagged || status === "completed" ? null : "cancelled";
  return { task, result: { output: flagged ? "The background command failed" : "", exitCode, flagged, excuse } };
}
