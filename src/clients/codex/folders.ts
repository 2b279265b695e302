import { join, resolve } from "node:path";
import type { Machine } from "../../core/model/machine.js";
import type { ClientFolders } from "../client.js";

function config({ env, userHome }: Machine): string {
  return resolve(env.CODEX_HOME || join(userHome, ".codex"));
}

export const FOLDERS: ClientFolders = {
  config,
  transcripts: (machine) => ["sessions", "archived_sessions"].map((name) => join(config(machine), name)),
};
