import type { LocalClient } from "../client.js";
import { ERRORS } from "./errors.js";
import { FOLDERS } from "./folders.js";
import { HOOKS } from "./hooks.js";
import { INSTRUCTIONS } from "./instructions.js";
import { GeminiReader, recognises } from "./reader.js";
import { readHookReport } from "./tool.js";

export const geminiCli: LocalClient = {
  name: "gemini-cli",
  displayName: "Gemini CLI",
  transcripts: {
    recognises,
    createReader: (saved, place) => new GeminiReader(saved, place),
    companions: /\/\.gemini\/(?!tmp\/[^/]+\/chats\/).+$/,
  },
  errors: ERRORS,
  shell: { only: "bash" },
  folders: FOLDERS,
  instructions: INSTRUCTIONS,
  hooks: { ...HOOKS, readReport: readHookReport },
};
