import { HOOK_CLIENTS, type HookClient } from "../clients/shared/hooks/hook-clients.js";
import { eventsOf, type HookEvent, withAdvice } from "../clients/shared/hooks/protocol.js";
import { asString, type JsonObject } from "../core/model/json.js";

interface Circumstances {
  readonly home: string;
  readonly userHome: string;
  readonly at: number;
}

/** One call of the hook, whichever client made it. */
export interface HookInvocation extends Circumstances {
  readonly client: HookClient;
  readonly event: HookEvent;
  /** A subagent's events carry its parent's. */
  readonly session: string | null;
  readonly cwd: string | null;
  readonly payload: JsonObject;
}

/** Null for an event that we did not register. */
export function parseInvocation(
  payload: JsonObject,
  argument: string,
  circumstances: Circumstances,
): HookInvocation | null {
  const client = HOOK_CLIENTS.find(({ hooks }) => hooks.argument === argument);
  if (!client) throw new Error(`"${argument}" names no client. Run \`flywheel hook install\` again.`);
  const [event] = eventsOf(withAdvice(client.hooks)).find(([, name]) => name === payload.hook_event_name) ?? [];
  const [session, cwd] = [asString(payload.session_id), asString(payload.cwd)];
  return event ? { ...circumstances, client, event, session, cwd, payload } : null;
}

/** The reply that adds to what the model sees, in the form that every client takes. */
export function contextReply({ payload }: HookInvocation, additionalContext: string): JsonObject {
  return { hookSpecificOutput: { hookEventName: payload.hook_event_name, additionalContext } };
}
