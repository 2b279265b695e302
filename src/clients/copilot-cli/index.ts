import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Scope } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import type { LocalClient } from "../client.js";
import { ERRORS } from "./errors.js";
import { CopilotReader } from "./reader.js";
import { OUTLINE, recognises } from "./records.js";

/** All that exist are loaded, so none hides another. */
const PROJECT_FILES = ["AGENTS.md", ".github/copilot-instructions.md"];

function configFolder({ env, userHome }: Machine): string {
  return resolve(env.COPILOT_HOME || join(userHome, ".copilot"));
}

function instructionFile(scope: Scope, machine: Machine): string {
  if (scope.kind === "machine") return join(configFolder(machine), "copilot-instructions.md");
  return PROJECT_FILES.map((name) => join(scope.root, name)).find(existsSync) ?? join(scope.root, "AGENTS.md");
}

export const copilotCli: LocalClient = {
  name: "copilot-cli",
  displayName: "Copilot CLI",
  configFolder,
  transcriptPaths: (machine) => [join(configFolder(machine), "session-state")],
  recognises,
  createReader: (saved) => new CopilotReader(saved),
  outline: OUTLINE,
  companions: /\/(?:session-state\/[^/]+\/(?!events\.jsonl)|\.copilot\/(?!(?:history-)?session-state\/)).+$/,
  errors: ERRORS,
  instructionFile,
  hiddenByCreating: () => null,
  skillsFolder: (scope, machine) =>
    scope.kind === "machine" ? join(configFolder(machine), "skills") : join(scope.root, ".github/skills"),
  instructionLimit: null,
};
