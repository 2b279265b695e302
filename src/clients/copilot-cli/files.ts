import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Scope } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import type { ClientFolders } from "../client.js";
import {
  always,
  findSkills,
  type InstructionFormat,
  type InstructionSource,
  listFilesUnder,
  type SessionLocation,
  skillsFolders,
} from "../shared/instructions.js";

function configFolder({ env, userHome }: Machine): string {
  return resolve(env.COPILOT_HOME || join(userHome, ".copilot"));
}

export const FOLDERS: ClientFolders = {
  config: configFolder,
  transcripts: (machine) => [join(configFolder(machine), "session-state")],
};

const NAMES = [".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"];
/** All that exist are loaded, so none hides another. */
const PROJECT_FILES = ["AGENTS.md", ".github/copilot-instructions.md"];
const SKILLS = [".github/skills", ".claude/skills", ".agents/skills"];

function noteFile(scope: Scope, machine: Machine): string {
  if (scope.kind === "machine") return join(configFolder(machine), "copilot-instructions.md");
  return PROJECT_FILES.map((name) => join(scope.root, name)).find(existsSync) ?? join(scope.root, "AGENTS.md");
}

const skillsFolder = skillsFolders(configFolder, ".github/skills");

function sources({ machine, root, directory }: SessionLocation): InstructionSource[] {
  const inProject = (name: string): string[] => [join(root, name), join(directory, name)];
  const rules = listFilesUnder(join(root, ".github/instructions")).filter((path) => path.endsWith(".instructions.md"));
  const reason = "for the files that its applyTo names";
  return [
    ...always([noteFile({ kind: "machine" }, machine), ...NAMES.flatMap(inProject)]),
    ...always(rules, "rule").map((rule): InstructionSource => ({ ...rule, loads: "on_demand", reason })),
    ...findSkills([skillsFolder({ kind: "machine" }, machine), ...SKILLS.flatMap(inProject)]),
  ];
}

export const INSTRUCTIONS: InstructionFormat = { noteFile, skillsFolder, sources };
