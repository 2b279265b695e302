import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Scope } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import {
  always,
  findSkills,
  foldersDownTo,
  type InstructionFormat,
  type InstructionSource,
  isFile,
  never,
  type SessionLocation,
  skillsFolders,
  withoutImports,
} from "../shared/instructions.js";
import { FOLDERS } from "./folders.js";

/** Only the first of these that exists is loaded. */
const PROJECT_FILES = ["AGENTS.md", "CLAUDE.md", "CONTEXT.md"];

function noteFile(scope: Scope, machine: Machine): string {
  const own = join(scope.kind === "machine" ? FOLDERS.config(machine) : scope.root, "AGENTS.md");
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

const skillsFolder = skillsFolders(FOLDERS.config, ".opencode/skills");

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
