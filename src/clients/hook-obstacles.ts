import { asObject } from "../core/model/json.js";
import { hookObstacle as codex } from "./codex/hook-trust.js";
import type { HookObstacle, RegisteredHooks } from "./hook-protocol.js";

function turnedOff(setting: string): HookObstacle {
  return { message: "The client's settings turn it off.", remedy: `Change \`${setting}\` there.` };
}

/** By the client's name: why it would pass over a hook that is properly registered. */
export const HOOK_OBSTACLES: Readonly<Record<string, (hooks: RegisteredHooks) => HookObstacle | null>> = {
  "claude-code": ({ settings }) => (settings.disableAllHooks === true ? turnedOff("disableAllHooks") : null),
  codex,
  "gemini-cli": ({ settings, entries }) => {
    const { enabled, disabled } = asObject(settings.hooksConfig);
    if (enabled === false) return turnedOff("hooksConfig.enabled");
    const isListed = Array.isArray(disabled) && entries.some(({ command }) => disabled.includes(command));
    return isListed ? turnedOff("hooksConfig.disabled") : null;
  },
};
