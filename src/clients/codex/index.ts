import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Scope } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import type { HookedClient } from "../client.js";
import { ERRORS } from "./errors.js";
import { HOOKS } from "./hooks.js";
import { CodexReader } from "./reader.js";
import { recognises } from "./records.js";

function configFolder({ env, userHome }: Machine): string {
  return resolve(env.CODEX_HOME || join(userHome, ".codex"));
}

/** An override replaces the `AGENTS.md` beside it. An empty one may not, so filling it could hide that file. */
function instructionFile(scope: Scope, machine: Machine): string {
  const folder = scope.kind === "machine" ? configFolder(machine) : scope.root;
  const override = join(folder, "AGENTS.override.md");
  return statSync(override, { throwIfNoEntry: false })?.size ? override : join(folder, "AGENTS.md");
}

function hiddenByCreating(path: string): string | null {
  const ordinary = join(dirname(path), "AGENTS.md");
  return basename(path) === "AGENTS.override.md" && existsSync(ordinary) ? ordinary : null;
}

export const codex: HookedClient = {
  name: "codex",
  displayName: "Codex",
  configFolder,
  transcriptPaths: (machine) => ["sessions", "archived_sessions"].map((name) => join(configFolder(machine), name)),
  recognises,
  createReader: (saved) => new CodexReader(saved),
  companions: /\/\.codex\/(?:[^/]+|(?:\.tmp|cache|plugins|skills)\/.+)$/,
  namesBranchOnce: true,
  errors: ERRORS,
  instructionFile,
  hiddenByCreating,
  skillsFolder: (scope, machine) =>
    scope.kind === "machine" ? join(machine.userHome, ".agents/skills") : join(scope.root, ".agents/skills"),
  instructionLimit: 32 * 1024,
  hooks: HOOKS,
};
