import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Scope } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import type { HookedClient } from "../client.js";
import { ERRORS } from "./errors.js";
import { HOOKS } from "./hooks.js";
import { ClaudeCodeReader, OUTLINE, recognises } from "./reader.js";

function configFolder({ env, userHome }: Machine): string {
  return resolve(env.CLAUDE_CONFIG_DIR || join(userHome, ".claude"));
}

/** `AGENTS.md` loads only where none of the others exists, so creating `CLAUDE.md` beside it would hide it. */
const PROJECT_FILES = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];

function instructionFile(scope: Scope, machine: Machine): string {
  if (scope.kind === "machine") return join(configFolder(machine), "CLAUDE.md");
  return PROJECT_FILES.map((name) => join(scope.root, name)).find(existsSync) ?? join(scope.root, "CLAUDE.md");
}

function hiddenByCreating(path: string): string | null {
  const name = PROJECT_FILES.findLast((each) => each !== "AGENTS.md" && path.endsWith(`/${each}`));
  if (name === undefined) return null;
  const root = path.slice(0, -name.length);
  const loaded = PROJECT_FILES.find((each) => existsSync(join(root, each)));
  return loaded === "AGENTS.md" ? join(root, loaded) : null;
}

export const claudeCode: HookedClient = {
  name: "claude-code",
  displayName: "Claude Code",
  builtInPrograms: ["ugrep", "bfs"],
  zshOptions: [
    "NO_EXTENDED_GLOB",
    "NO_BARE_GLOB_QUAL",
    "NO_BRACE_CCL",
    "NO_MAGIC_EQUAL_SUBST",
    "NO_RC_QUOTES",
    "NO_EQUALS",
  ],
  configFolder,
  transcriptPaths: (machine) => [join(configFolder(machine), "projects")],
  recognises,
  createReader: (saved) => new ClaudeCodeReader(saved),
  outline: OUTLINE,
  companions: /\/(?:sessions-index\.json|agent-[^/]+\.meta\.json|tool-results\/[^/]+)$/,
  errors: ERRORS,
  instructionFile,
  hiddenByCreating,
  skillsFolder: (scope, machine) =>
    scope.kind === "machine" ? join(configFolder(machine), "skills") : join(scope.root, ".claude/skills"),
  instructionLimit: null,
  hooks: HOOKS,
};
