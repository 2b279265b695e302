import { join, resolve } from "node:path";
import type { Machine } from "../../core/model/machine.js";
import type { ClientFolders } from "../client.js";

function config({ env, userHome }: Machine): string {
  return resolve(env.CLAUDE_CONFIG_DIR || join(userHome, ".claude"));
}

export const FOLDERS: ClientFolders = { config, transcripts: (machine) => [join(config(machine), "projects")] };
