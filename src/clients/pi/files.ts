import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { distinct } from "../../core/model/collections.js";
import type { Scope } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import type { ClientFolders } from "../client.js";
import {
  findSkills,
  firstOf,
  foldersDownTo,
  hiddenAmong,
  type InstructionFormat,
  type InstructionSource,
  type SessionLocation,
  skillsFolders,
  withoutImports,
} from "../shared/instructions.js";

/** pi itself expands a leading `~` in its variables. */
function expanded(path: string, userHome: string): string {
  return resolve(/^~(?:\/|$)/.test(path) ? join(userHome, path.slice(1)) : path);
}

function configFolder({ env, userHome }: Machine): string {
  return expanded(env.PI_CODING_AGENT_DIR || "~/.pi/agent", userHome);
}

function transcripts(machine: Machine): string[] {
  const chosen = machine.env.PI_CODING_AGENT_SESSION_DIR;
  return distinct([join(configFolder(machine), "sessions"), ...(chosen ? [expanded(chosen, machine.userHome)] : [])]);
}

export const FOLDERS: ClientFolders = { config: configFolder, transcripts };

/** In each folder, only the first of these that exists is loaded. */
const INSTRUCTION_FILES = ["AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"];

function noteFile(scope: Scope, machine: Machine): string {
  const folder = scope.kind === "machine" ? configFolder(machine) : scope.root;
  return INSTRUCTION_FILES.map((name) => join(folder, name)).find(existsSync) ?? join(folder, "AGENTS.md");
}

const hiddenByCreating = (path: string): string | null => hiddenAmong(INSTRUCTION_FILES, path);
const skillsFolder = skillsFolders(configFolder, ".pi/skills");

function sources(session: SessionLocation): InstructionSource[] {
  const { machine, directory } = session;
  const files = [configFolder(machine), ...foldersDownTo(session)].flatMap((root) =>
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
