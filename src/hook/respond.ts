import { isInScope, rootOf } from "../model/fix.js";
import { stopMessage } from "../model/guard-message.js";
import { asObject, asString, type JsonObject } from "../model/json.js";
import { guardStops } from "../shell/correct.js";
import { MAX_COMMAND_LENGTH, parseCommandLine } from "../shell/parse.js";
import { projectOf } from "../system/project.js";
import { loadGuards } from "./guards.js";
import { isFirstAttempt } from "./retries.js";

export interface HookSettings {
  readonly home: string;
  readonly userHome: string;
  /** Whether the event's `cwd` is where the command will run. */
  readonly seesDirectory: boolean;
}

/** The reply to a `PreToolUse` event, in the form that Claude Code and Codex share. Null lets the call through. */
export function respond(event: JsonObject, { home, userHome, seesDirectory }: HookSettings): JsonObject | null {
  const command = asString(asObject(event.tool_input).command);
  if (event.hook_event_name !== "PreToolUse" || event.tool_name !== "Bash") return null;
  if (command === null || command.length > MAX_COMMAND_LENGTH) return null;

  const cwd = asString(event.cwd);
  const project = cwd === null ? null : projectOf(cwd, userHome);
  const guards = loadGuards(home).filter(({ scope }) => isInScope(scope, project));
  if (guards.length === 0) return null;

  const line = parseCommandLine(command);
  const directory = seesDirectory ? cwd : null;
  const guard = guards.find(({ correction, scope }) =>
    guardStops(correction, line, { directory, project: rootOf(scope, project) }),
  );
  if (!guard || !isFirstAttempt(home, asString(event.session_id) ?? "", command)) return null;
  const permissionDecisionReason = stopMessage(guard.cluster, guard.advice);
  return { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason } };
}
