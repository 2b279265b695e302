import { asObject, type JsonObject } from "../core/model/json.js";
import type { Machine } from "../core/model/machine.js";
import { hookObstacle as codex } from "./codex/hook-trust.js";

/** Our entries in one client's settings. */
export interface RegisteredHooks {
  readonly machine: Machine;
  /** The file, as the client names it and with links resolved. */
  readonly paths: readonly string[];
  readonly settings: JsonObject;
  readonly entries: readonly {
    readonly event: string;
    readonly position: readonly [group: number, hook: number];
    readonly matcher: unknown;
    readonly command: string;
    readonly timeout: unknown;
  }[];
}

export interface HookObstacle {
  readonly message: string;
  readonly remedy: string;
}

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
