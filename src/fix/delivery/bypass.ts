import type { HookedClient } from "../../clients/client.js";
import { unguardedSince } from "../../platform/home/fired.js";
import type { Store } from "../../platform/store/store.js";

/**
 * The sessions that ran commands which the hook never saw, although it saw their prompts. Their transcripts look like
 * any other, so only the hook's own marks can tell.
 */
export function bypassingSessions(store: Store, { name, hooks }: HookedClient): Set<string> {
  if (!hooks.skipsToolHooks) return new Set();
  const bypassing = store.sessions.lastCommands(name).filter(({ session, at }) => {
    const since = unguardedSince(store.home, name, session);
    return since !== null && at >= since;
  });
  return new Set(bypassing.map(({ session }) => session));
}
