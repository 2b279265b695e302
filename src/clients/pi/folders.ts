import { join, resolve } from "node:path";
import { distinct } from "../../core/model/collections.js";
import type { Machine } from "../../core/model/machine.js";
import type { ClientFolders } from "../client.js";

/** pi itself expands a leading `~` in its variables. */
function expanded(path: string, userHome: string): string {
  return resolve(/^~(?:\/|$)/.test(path) ? join(userHome, path.slice(1)) : path);
}

function config({ env, userHome }: Machine): string {
  return expanded(env.PI_CODING_AGENT_DIR || "~/.pi/agent", userHome);
}

function transcripts(machine: Machine): string[] {
  const chosen = machine.env.PI_CODING_AGENT_SESSION_DIR;
  return distinct([join(config(machine), "sessions"), ...(chosen ? [expanded(chosen, machine.userHome)] : [])]);
}

export const FOLDERS: ClientFolders = { config, transcripts };
