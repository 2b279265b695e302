import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { systemCodeOf } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import type { ClientFolders } from "../client.js";

/** A build from any other channel than the released ones has a database of its own. */
const CHANNEL_DATABASE = /^opencode-[\w.-]+\.db$/;

function config({ env, userHome }: Machine): string {
  return resolve(env.OPENCODE_CONFIG_DIR || join(env.XDG_CONFIG_HOME || join(userHome, ".config"), "opencode"));
}

/** Only the databases: the folder that they are in also holds credentials. */
function transcripts({ env, userHome }: Machine): string[] {
  const folder = resolve(env.XDG_DATA_HOME || join(userHome, ".local/share"), "opencode");
  const chosen = env.OPENCODE_DB && env.OPENCODE_DB !== ":memory:" ? [env.OPENCODE_DB] : [];
  return [...new Set(["opencode.db", ...findChannelDatabases(folder), ...chosen].map((name) => resolve(folder, name)))];
}

function findChannelDatabases(folder: string): string[] {
  try {
    return readdirSync(folder).filter((name) => CHANNEL_DATABASE.test(name));
  } catch (error) {
    // Harvest still looks for the usual database in this folder, and lists it among the places that it searched.
    if (systemCodeOf(error) === undefined) throw error;
    return [];
  }
}

export const FOLDERS: ClientFolders = { config, transcripts };
