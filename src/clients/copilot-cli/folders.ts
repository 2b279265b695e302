import { join, resolve } from "node:path";
import type { Machine } from "../../core/model/machine.js";
import type { ClientFolders } from "../client.js";

function config({ env, userHome }: Machine): string {
  return resolve(env.COPILOT_HOME || join(userHome, ".copilot"));
}

export const FOLDERS: ClientFolders = { config, transcripts: (machine) => [join(config(machine), "session-state")] };
