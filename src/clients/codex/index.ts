import type { LocalClient } from "../client.js";
import { ERRORS } from "./errors.js";
import { FOLDERS } from "./folders.js";
import { findObstacle } from "./hook-trust.js";
import { HOOKS } from "./hooks.js";
import { INSTRUCTIONS } from "./instructions.js";
import { CodexReader } from "./reader.js";
import { recognises } from "./records.js";

export const codex: LocalClient = {
  name: "codex",
  displayName: "Codex",
  transcripts: {
    recognises,
    createReader: (saved) => new CodexReader(saved),
    namesBranchOnce: true,
    companions: /\/\.codex\/(?:[^/]+|(?:\.tmp|cache|plugins|skills)\/.+)$/,
  },
  errors: ERRORS,
  folders: FOLDERS,
  instructions: INSTRUCTIONS,
  hooks: { ...HOOKS, findObstacle },
};
