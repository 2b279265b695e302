import { definitionsIn } from "../../core/model/protected-paths.js";
import type { LocalClient } from "../client.js";
import { DATABASE } from "./database.js";
import { ERRORS } from "./errors.js";
import { FOLDERS, INSTRUCTIONS } from "./files.js";
import { OpenCodeReader, recognises } from "./reader.js";

export const opencode = {
  name: "opencode",
  displayName: "OpenCode",
  program: "opencode",
  transcripts: {
    recognises,
    createReader: () => new OpenCodeReader(),
    database: DATABASE,
    companions: /\/opencode\/(?:(?:mcp-)?auth\.json|(?:bin|repos|snapshot|tool-output|storage\/session_diff)\/.+)$/,
  },
  errors: ERRORS,
  folders: FOLDERS,
  instructions: INSTRUCTIONS,
  protectedPaths: {
    folders: [".opencode"],
    settings: ["opencode.json", "opencode.jsonc"],
    definitions: definitionsIn(".opencode"),
  },
} as const satisfies LocalClient;
