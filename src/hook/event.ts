import { eventsOf, type HookDialect, type HookEvent } from "../clients/hook-protocol.js";
import { DIALECTS } from "../clients/hook-protocols.js";
import { asString, type JsonObject } from "../core/model/json.js";

interface Circumstances {
  readonly home: string;
  readonly userHome: string;
  readonly at: number;
}

/** One call of the hook, whichever client made it. */
export interface Firing extends Circumstances {
  readonly client: HookDialect;
  readonly event: HookEvent;
  /** A subagent's events carry its parent's. */
  readonly session: string | null;
  readonly cwd: string | null;
  readonly payload: JsonObject;
}

/** Null for an event that we did not register. */
export function firingOf(payload: JsonObject, argument: string, circumstances: Circumstances): Firing | null {
  const client = DIALECTS.find((each) => each.argument === argument);
  if (!client) throw new Error(`"${argument}" names no client. Run \`flywheel hook install\` again.`);
  const [event] = eventsOf(client).find(([, name]) => name === payload.hook_event_name) ?? [];
  const [session, cwd] = [asString(payload.session_id), asString(payload.cwd)];
  return event ? { ...circumstances, client, event, session, cwd, payload } : null;
}

/** The reply that adds to what the model sees, in the form that every client takes. */
export function contextReply({ client, event }: Firing, additionalContext: string): JsonObject {
  return { hookSpecificOutput: { hookEventName: client.events[event], additionalContext } };
}
