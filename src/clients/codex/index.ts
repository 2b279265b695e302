import { definitionsIn } from "../../core/model/protected-paths.js";
import type { LocalClient } from "../client.js";
import { ERRORS } from "./errors.js";
import { FOLDERS, INSTRUCTIONS } from "./files.js";
import { HEADLESS, HISTORY } from "./headless.js";
import { findObstacle } from "./hook-trust.js";
import { HOOKS } from "./hooks.js";
import { CodexReader } from "./reader.js";
import { recognises } from "./records.js";
import { write } from "./writer.js";

export const codex = {
  name: "codex",
  displayName: "Codex",
  program: "codex",
  transcripts: {
    recognises,
    createReader: (saved) => new CodexReader(saved),
    namesBranchOnce: true,
    companions: /\/\.codex\/(?:[^/]+|(?:\.tmp|cache|plugins|skills)\/.+)$/,
  },
  errors: ERRORS,
  folders: FOLDERS,
  instructions: INSTRUCTIONS,
  protectedPaths: { folders: [".codex"], definitions: definitionsIn(".codex") },
  hooks: { ...HOOKS, findObstacle },
  headless: HEADLESS,
  history: HISTORY,
  writer: write,
} as const satisfies LocalClient;
