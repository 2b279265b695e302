import { definitionsIn } from "../../core/model/protected-paths.js";
import type { LocalClient } from "../client.js";
import { ERRORS } from "./errors.js";
import { FOLDERS, INSTRUCTIONS } from "./files.js";
import { HEADLESS } from "./headless.js";
import { HOOKS } from "./hooks.js";
import { ClaudeCodeReader, OUTLINE, recognises } from "./reader.js";
import { resultOfError } from "./results.js";
import { write } from "./writer.js";

export const claudeCode = {
  name: "claude-code",
  displayName: "Claude Code",
  program: "claude",
  transcripts: {
    recognises,
    createReader: (saved) => new ClaudeCodeReader(saved),
    outline: OUTLINE,
    companions: /\/(?:sessions-index\.json|agent-[^/]+\.meta\.json|tool-results\/[^/]+)$/,
  },
  errors: ERRORS,
  shell: {
    builtInPrograms: ["ugrep", "bfs"],
    zshOptions: [
      "NO_EXTENDED_GLOB",
      "NO_BARE_GLOB_QUAL",
      "NO_BRACE_CCL",
      "NO_MAGIC_EQUAL_SUBST",
      "NO_RC_QUOTES",
      "NO_EQUALS",
    ],
  },
  folders: FOLDERS,
  instructions: INSTRUCTIONS,
  protectedPaths: {
    folders: [".claude"],
    settings: [".claude.json"],
    definitions: definitionsIn(".claude"),
    instructionFiles: ["claude.md"],
  },
  hooks: { ...HOOKS, readReport: (report) => resultOfError(report, null) },
  headless: HEADLESS,
  history: { awaitsReply: (record) => record.type === "user" && record.isSidechain !== true },
  writer: write,
} as const satisfies LocalClient;
