import { definitionsIn } from "../../core/model/protected-paths.js";
import type { LocalClient } from "../client.js";
import { ERRORS } from "./errors.js";
import { FOLDERS, INSTRUCTIONS } from "./files.js";
import { CopilotReader } from "./reader.js";
import { OUTLINE, recognises } from "./records.js";

export const copilotCli = {
  name: "copilot-cli",
  displayName: "Copilot CLI",
  program: "copilot",
  transcripts: {
    recognises,
    createReader: (saved) => new CopilotReader(saved),
    outline: OUTLINE,
    companions: /\/(?:session-state\/[^/]+\/(?!events\.jsonl)|\.copilot\/(?!(?:history-)?session-state\/)).+$/,
  },
  errors: ERRORS,
  folders: FOLDERS,
  instructions: INSTRUCTIONS,
  protectedPaths: {
    folders: [".copilot"],
    settings: [".github/copilot", ".github/skills", ".github/instructions"],
    definitions: definitionsIn(".copilot", ".github"),
    instructionFiles: ["copilot-instructions.md"],
  },
} as const satisfies LocalClient;
