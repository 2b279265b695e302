import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Scope } from "../../model/fix.js";
import type { Machine } from "../../model/machine.js";
import type { Agent } from "../agent.js";
import { ERRORS } from "./errors.js";
import { ClaudeCodeReader, recognises } from "./reader.js";

function configFolder({ env, userHome }: Machine): string {
  return resolve(env.CLAUDE_CONFIG_DIR || join(userHome, ".claude"));
}

/** `AGENTS.md` loads only where none of the others exists, so creating `CLAUDE.md` beside it would hide it. */
const PROJECT_FILES = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];

function instructionFile(scope: Scope, machine: Machine): string {
  if (scope.kind === "machine") return join(configFolder(machine), "CLAUDE.md");
  return PROJECT_FILES.map((name) => join(scope.root, name)).find(existsSync) ?? join(scope.root, "CLAUDE.md");
}

export const claudeCode: Agent = {
  name: "claude-code",
  displayName: "Claude Code",
  configFolder,
  transcriptFolders: ["projects"],
  recognises,
  createReader: (saved) => new ClaudeCodeReader(saved),
  errors: ERRORS,
  instructionFile,
  instructionLimit: null,
  hooks: { file: "settings.json", seeDirectory: true, nextStep: "It takes effect in the next session." },
};
