import type { LocalClient } from "../client.js";
import { ERRORS } from "./errors.js";
import { FOLDERS, INSTRUCTIONS } from "./files.js";
import { PiReader, recognises } from "./reader.js";

export const pi = {
  name: "pi",
  displayName: "pi",
  program: "pi",
  transcripts: {
    recognises,
    createReader: (saved) => new PiReader(saved),
    companions: /\/\.pi\/agent\/(?!sessions\/).+$/,
  },
  errors: ERRORS,
  folders: FOLDERS,
  instructions: INSTRUCTIONS,
  protectedPaths: { folders: [".pi"] },
} as const satisfies LocalClient;
