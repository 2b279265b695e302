import { asObject, asString, type JsonObject } from "../../../core/model/json.js";
import { workingDirectory } from "../transcripts/tool-arguments.js";
import { HOOK_CLIENTS, type HookClient } from "./hook-clients.js";
import { eventsOf, type HookEvent, withAdvice } from "./protocol.js";

interface HookProcess {
  readonly home: string;
  readonly userHome: string;
  readonly at: number;
}

/** One call of the hook, whichever client made it. */
export interface HookInvocation extends HookProcess {
  readonly client: HookClient;
  readonly event: HookEvent;
  /** A subagent's events carry its parent's. */
  readonly session: string | null;
  readonly cwd: string | null;
  /** For an event about the shell tool: its command, and the directory that the command starts in. */
  readonly shellCall: { readonly command: string; readonly directory: string | null } | null;
  readonly payload: JsonObject;
}

/** Null for an event that we did not register. */
export function parseInvocation(
  payload: JsonObject,
  argument: string,
  hookProcess: HookProcess,
): HookInvocation | null {
  const client = HOOK_CLIENTS.find(({ hooks }) => hooks.argument === argument);
  if (!client) throw new Error(`"${argument}" names no client. Run \`flywheel hook install\` again.`);
  const [event] = eventsOf(withAdvice(client.hooks)).find(([, name]) => name === payload.hook_event_name) ?? [];
  const [session, cwd] = [asString(payload.session_id), asString(payload.cwd)];
  const { shellTool, directoryField } = client.hooks;
  const input = asObject(payload.tool_name === shellTool ? payload.tool_input : null);
  const [command, directory] = [
    asString(input.command),
    workingDirectory(cwd, directoryField && input[directoryField]),
  ];
  const shellCall = command === null ? null : { command, directory };
  return event ? { ...hookProcess, client, event, session, cwd, shellCall, payload } : null;
}

/** The reply that adds to what the model sees, in the form that every client takes. */
export function contextReply({ payload }: HookInvocation, additionalContext: string): JsonObject {
  return { hookSpecificOutput: { hookEventName: payload.hook_event_name, additionalContext } };
}
