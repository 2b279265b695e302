import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { systemCodeOf } from "../../core/model/errors.js";
import type { Scope } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import type { LocalClient } from "../client.js";
import { DATABASE } from "./database.js";
import { ERRORS } from "./errors.js";
import { OpenCodeReader, recognises } from "./reader.js";

/** A build from any other channel than the released ones has a database of its own. */
const CHANNEL_DATABASE = /^opencode-[\w.-]+\.db$/;
/** Only the first of these that exists is loaded. */
const PROJECT_FILES = ["AGENTS.md", "CLAUDE.md", "CONTEXT.md"];

function configFolder({ env, userHome }: Machine): string {
  return resolve(env.OPENCODE_CONFIG_DIR || join(env.XDG_CONFIG_HOME || join(userHome, ".config"), "opencode"));
}

/** Only the databases: the folder that they are in also holds credentials. */
function transcriptPaths({ env, userHome }: Machine): string[] {
  const folder = resolve(env.XDG_DATA_HOME || join(userHome, ".local/share"), "opencode");
  const chosen = env.OPENCODE_DB && env.OPENCODE_DB !== ":memory:" ? [env.OPENCODE_DB] : [];
  return [...new Set(["opencode.db", ...channelDatabases(folder), ...chosen].map((name) => resolve(folder, name)))];
}

function channelDatabases(folder: string): string[] {
  try {
    return readdirSync(folder).filter((name) => CHANNEL_DATABASE.test(name));
  } catch (error) {
    // Harvest still looks for the usual database in this folder, and lists it among the places that it searched.
    if (systemCodeOf(error) === undefined) throw error;
    return [];
  }
}

function instructionFile(scope: Scope, machine: Machine): string {
  const own = join(scope.kind === "machine" ? configFolder(machine) : scope.root, "AGENTS.md");
  const fallbacks =
    scope.kind === "machine"
      ? [join(machine.userHome, ".claude/CLAUDE.md")]
      : PROJECT_FILES.slice(1).map((name) => join(scope.root, name));
  const { OPENCODE_DISABLE_CLAUDE_CODE: all, OPENCODE_DISABLE_CLAUDE_CODE_PROMPT: prompt } = machine.env;
  const ignoresClaude = [all, prompt].some((flag) => /^(?:1|true)$/i.test(flag ?? ""));
  const loadable = fallbacks.filter((path) => !(ignoresClaude && basename(path) === "CLAUDE.md"));
  return [own, ...loadable].find(existsSync) ?? own;
}

function hiddenByCreating(path: string): string | null {
  const paths = PROJECT_FILES.map((name) => join(dirname(path), name));
  const rank = PROJECT_FILES.indexOf(basename(path));
  const loaded = paths.findIndex(existsSync);
  return rank >= 0 && loaded > rank ? (paths[loaded] ?? null) : null;
}

export const opencode: LocalClient = {
  name: "opencode",
  displayName: "OpenCode",
  configFolder,
  transcriptPaths,
  recognises,
  createReader: () => new OpenCodeReader(),
  database: DATABASE,
  companions: /\/opencode\/(?:(?:mcp-)?auth\.json|(?:bin|repos|snapshot|tool-output|storage\/session_diff)\/.+)$/,
  errors: ERRORS,
  instructionFile,
  hiddenByCreating,
  skillsFolder: (scope, machine) =>
    scope.kind === "machine" ? join(configFolder(machine), "skills") : join(scope.root, ".opencode/skills"),
  instructionLimit: null,
};
