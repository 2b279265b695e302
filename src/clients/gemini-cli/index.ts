import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Machine } from "../../core/model/machine.js";
import type { HookedClient } from "../client.js";
import { ERRORS } from "./errors.js";
import { HOOKS } from "./hooks.js";
import { GeminiReader, recognises } from "./reader.js";

/** The variable replaces the home folder, and not `.gemini` itself. */
function homeOf({ env, userHome }: Machine): string {
  return resolve(env.GEMINI_CLI_HOME || userHome);
}

function configFolder(machine: Machine): string {
  return join(homeOf(machine), ".gemini");
}

function transcriptPaths(machine: Machine): string[] {
  const underMacSandbox = join(homeOf(machine), ".cache/.gemini/tmp");
  return [join(configFolder(machine), "tmp"), ...(existsSync(underMacSandbox) ? [underMacSandbox] : [])];
}

export const geminiCli: HookedClient = {
  name: "gemini-cli",
  displayName: "Gemini CLI",
  onlyShell: "bash",
  configFolder,
  transcriptPaths,
  recognises,
  createReader: (saved, place) => new GeminiReader(saved, place),
  companions: /\/\.gemini\/(?!tmp\/[^/]+\/chats\/).+$/,
  errors: ERRORS,
  instructionFile: (scope, machine) => join(scope.kind === "machine" ? configFolder(machine) : scope.root, "GEMINI.md"),
  hiddenByCreating: () => null,
  skillsFolder: (scope, machine) =>
    scope.kind === "machine" ? join(configFolder(machine), "skills") : join(scope.root, ".gemini/skills"),
  instructionLimit: null,
  hooks: HOOKS,
};
