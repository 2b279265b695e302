import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { distinct } from "../../core/model/collections.js";
import type { Scope } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import type { LocalClient } from "../client.js";
import { ERRORS } from "./errors.js";
import { PiReader, recognises } from "./reader.js";

/** In each folder, only the first of these that exists is loaded. */
const INSTRUCTION_FILES = ["AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"];

/** pi itself expands a leading `~` in its variables. */
function expanded(path: string, userHome: string): string {
  return resolve(/^~(?:\/|$)/.test(path) ? join(userHome, path.slice(1)) : path);
}

function configFolder({ env, userHome }: Machine): string {
  return expanded(env.PI_CODING_AGENT_DIR || "~/.pi/agent", userHome);
}

function transcriptPaths(machine: Machine): string[] {
  const chosen = machine.env.PI_CODING_AGENT_SESSION_DIR;
  return distinct([join(configFolder(machine), "sessions"), ...(chosen ? [expanded(chosen, machine.userHome)] : [])]);
}

function loadedIn(folder: string): string | undefined {
  return INSTRUCTION_FILES.map((name) => join(folder, name)).find(existsSync);
}

function instructionFile(scope: Scope, machine: Machine): string {
  const folder = scope.kind === "machine" ? configFolder(machine) : scope.root;
  return loadedIn(folder) ?? join(folder, "AGENTS.md");
}

function hiddenByCreating(path: string): string | null {
  const rankOf = (file: string): number => INSTRUCTION_FILES.indexOf(basename(file));
  const loaded = loadedIn(dirname(path));
  return loaded !== undefined && rankOf(path) >= 0 && rankOf(path) < rankOf(loaded) ? loaded : null;
}

export const pi: LocalClient = {
  name: "pi",
  displayName: "pi",
  configFolder,
  transcriptPaths,
  recognises,
  createReader: (saved) => new PiReader(saved),
  companions: /\/\.pi\/agent\/(?!sessions\/).+$/,
  errors: ERRORS,
  instructionFile,
  hiddenByCreating,
  skillsFolder: (scope, machine) =>
    scope.kind === "machine" ? join(configFolder(machine), "skills") : join(scope.root, ".pi/skills"),
  instructionLimit: null,
};
