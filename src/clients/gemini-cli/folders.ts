import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Machine } from "../../core/model/machine.js";
import type { ClientFolders } from "../client.js";

/** The variable replaces the home folder, and not `.gemini` itself. */
function homeOf({ env, userHome }: Machine): string {
  return resolve(env.GEMINI_CLI_HOME || userHome);
}

function config(machine: Machine): string {
  return join(homeOf(machine), ".gemini");
}

function transcripts(machine: Machine): string[] {
  const underMacSandbox = join(homeOf(machine), ".cache/.gemini/tmp");
  return [join(config(machine), "tmp"), ...(existsSync(underMacSandbox) ? [underMacSandbox] : [])];
}

export const FOLDERS: ClientFolders = { config, transcripts };
