import { hashValue } from "../../core/model/hash.js";
import { asObject } from "../../core/model/json.js";
import type { HookObstacle, RegisteredHooks } from "../shared/hooks/protocol.js";
import { readCodexConfig } from "./files.js";

const DEFAULT_TIMEOUT_SECONDS = 600;

/** Codex runs an entry only if `config.toml` holds, under the entry's position, the hash of what the entry now says. */
export function findObstacle({ machine, paths, entries }: RegisteredHooks): HookObstacle | null {
  const config = readCodexConfig(machine);
  if (asObject(config.features).hooks === false)
    return { message: "Hooks are turned off.", remedy: "Take `hooks = false` out of `[features]` in config.toml." };
  const states = asObject(asObject(config.hooks).state);
  const skipped = entries.filter(({ event, position, matcher, command, timeout = DEFAULT_TIMEOUT_SECONDS }) => {
    const name = event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
    const hash = hashValue({ event_name: name, matcher, hooks: [{ type: "command", command, timeout, async: false }] });
    const known = paths.map((path) => asObject(states[[path, name, ...position].join(":")]));
    return !known.some((state) => state.trusted_hash === hash && state.enabled !== false);
  });
  if (skipped.length === 0) return null;
  return {
    message: `Codex silently skips a hook unless you have trusted its current form. These are not: ${skipped.map(({ event }) => event).join(", ")}.`,
    remedy: "Start Codex, run /hooks, and trust and enable each of our entries.",
  };
}
