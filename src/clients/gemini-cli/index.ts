import { definitionsIn } from "../../core/model/protected-paths.js";
import type { LocalClient } from "../client.js";
import { ERRORS } from "./errors.js";
import { FOLDERS, INSTRUCTIONS } from "./files.js";
import { HEADLESS } from "./headless.js";
import { HOOKS } from "./hooks.js";
import { GeminiReader, recognises } from "./reader.js";
import { readHookReport } from "./tool.js";
import { write } from "./writer.js";

export const geminiCli = {
  name: "gemini-cli",
  displayName: "Gemini CLI",
  program: "gemini",
  transcripts: {
    recognises,
    createReader: (saved, place) => new GeminiReader(saved, place),
    companions: /\/\.gemini\/(?!tmp\/[^/]+\/chats\/).+$/,
  },
  errors: ERRORS,
  shell: { only: "bash" },
  folders: FOLDERS,
  instructions: INSTRUCTIONS,
  protectedPaths: {
    folders: [".gemini"],
    settings: [".geminiignore"],
    definitions: definitionsIn(".gemini"),
    instructionFiles: ["gemini.md"],
  },
  hooks: { ...HOOKS, readReport: readHookReport },
  headless: HEADLESS,
  history: { awaitsReply: (record) => record.type === "user" },
  writer: write,
} as const satisfies LocalClient;
