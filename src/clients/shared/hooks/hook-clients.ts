import { HOOKED_CLIENTS } from "../../registry.js";
import type { HookProtocol } from "./protocol.js";

/** As much of a client as the hook program holds. */
export interface HookClient {
  readonly name: string;
  readonly hooks: HookProtocol;
}

/**
 * The hook starts before every shell command, and cannot afford to load every reader. So in its bundle, the build
 * replaces this file by one that imports only these clients' `hooks.ts`: see `scripts/build-hook.mjs`.
 */
export const HOOK_CLIENTS: readonly HookClient[] = HOOKED_CLIENTS;
