import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { distinct } from "../../core/model/collections.js";
import type { Scope } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import { isFile } from "../../platform/system/files.js";
import type { ClientFolders } from "../client.js";
import {
  always,
  findSkills,
  foldersDownTo,
  hiddenAmong,
  type InstructionFormat,
  type InstructionSource,
  listFolder,
  never,
  type SessionLocation,
  skillsFolders,
  withoutImports,
} from "../shared/instructions.js";

/** A build from any other channel than the released ones has a database of its own. */
const CHANNEL_DATABASE = /^opencode-[\w.-]+\.db$/;

function configFolder({ env, userHome }: Machine): string {
  return resolve(env.OPENCODE_CONFIG_DIR || join(env.XDG_CONFIG_HOME || join(userHome, ".config"), "opencode"));
}

/** Only the databases: the folder that they are in also holds credentials. */
function transcripts({ env, userHome }: Machine): string[] {
  const folder = resolve(env.XDG_DATA_HOME || join(userHome, ".local/share"), "opencode");
  const chosen = env.OPENCODE_DB && env.OPENCODE_DB !== ":memory:" ? [env.OPENCODE_DB] : [];
  const channels = listFolder(folder).flatMap(({ name }) => (CHANNEL_DATABASE.test(name) ? name : []));
  return distinct(["opencode.db", ...channels, ...chosen].map((name) => resolve(folder, name)));
}

export const FOLDERS: ClientFolders = { config: configFolder, transcripts };

/** Only the first of these that exists is loaded. */
const PROJECT_FILES = ["AGENTS.md", "CLAUDE.md", "CONTEXT.md"];

function noteFile(scope: Scope, machine: Machine): string {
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

const hiddenByCreating = (path: string): string | null => hiddenAmong(PROJECT_FILES, path);
const skillsFolder = skillsFolders(configFolder, ".opencode/skills");

function sources(session: SessionLocation): InstructionSource[] {
  const { machine } = session;
  const folders = foldersDownTo(session, session.root);
  const inEach = (name: string): string[] => folders.map((folder) => join(folder, name));
  const found = folders.map((root) => noteFile({ kind: "project", root }, machine)).filter(isFile);
  // The first name that is found in any folder is the only one that is loaded.
  const [name, ...hidden] = PROJECT_FILES.filter(
    (each, rank, all) => found.some((path) => all.indexOf(basename(path)) <= rank) && inEach(each).some(isFile),
  );
  const files = [
    ...always([noteFile({ kind: "machine" }, machine), ...(name ? inEach(name) : [])]),
    ...never(hidden.flatMap(inEach), `hidden by ${name}`),
  ];
  const shared = [".claude/skills", ".agents/skills"];
  const skills = [
    skillsFolder({ kind: "machine" }, machine),
    ...shared.map((folder) => join(machine.userHome, folder)),
    ...[".opencode/skills", ...shared].flatMap(inEach),
  ];
  return [...withoutImports(session, files), ...findSkills(skills)];
}

export const INSTRUCTIONS: InstructionFormat = { noteFile, skillsFolder, hiddenByCreating, sources };
