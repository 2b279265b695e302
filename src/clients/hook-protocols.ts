import { HOOKS as CLAUDE_CODE } from "./claude-code/hooks.js";
import { HOOKS as CODEX } from "./codex/hooks.js";
import { HOOKS as GEMINI_CLI } from "./gemini-cli/hooks.js";
import { type HookProtocol, withAdvice } from "./hook-protocol.js";

/** Each client's hook protocol, with every event that we may have registered. */
export const HOOK_PROTOCOLS: readonly HookProtocol[] = [CLAUDE_CODE, CODEX, GEMINI_CLI].map(withAdvice);
