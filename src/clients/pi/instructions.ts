import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Scope } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import {
  findSkills,
  firstOf,
  foldersDownTo,
  type InstructionFormat,
  type InstructionSource,
  type SessionLocation,
  skillsFolders,
  withoutImports,
} from "../shared/instructions.js";
import { FOLDERS } from "./folders.js";

/** In each folder, only the first of these that exists is loaded. */
const INSTRUCTION_FILES = ["AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"];

function findLoadedFile(folder: string): string | undefined {
  return INSTRUCTION_FILES.map((name) => join(folder, name)).find(existsSync);
}

function noteFile(scope: Scope, machine: Machine): string {
  const folder = scope.kind === "machine" ? FOLDERS.config(machine) : scope.root;
  return findLoadedFile(folder) ?? join(folder, "AGENTS.md");
}

function hiddenByCreating(path: string): string | null {
  const rankOf = (file: string): number => INSTRUCTION_FILES.indexOf(basename(file));
  const loaded = findLoadedFile(dirname(path));
  return loaded !== undefined && rankOf(path) >= 0 && rankOf(path) < rankOf(loaded) ? loaded : null;
}

const skillsFolder = skillsFolders(FOLDERS.config, ".pi/skills");

function sources(session: SessionLocation): InstructionSource[] {
  const { machine, directory } = session;
  const files = [FOLDERS.config(machine), ...foldersDownTo(session)].flatMap((root) =>
    firstOf([
      noteFile({ kind: "project", root }, machine),
      ...["AGENTS.md", "CLAUDE.md"].map((name) => join(root, name)),
    ]),
  );
  const skills = [
    skillsFolder({ kind: "machine" }, machine),
    skillsFolder({ kind: "project", root: directory }, machine),
    ...[machine.userHome, ...foldersDownTo(session, session.root)].map((folder) => join(folder, ".agents/skills")),
  ];
  return [...withoutImports(session, files), ...findSkills(skills)];
}

export const INSTRUCTIONS: InstructionFormat = { noteFile, skillsFolder, hiddenByCreating, sources };
