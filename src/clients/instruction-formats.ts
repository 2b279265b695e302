import { INSTRUCTIONS as claudeCode } from "./claude-code/instructions.js";
import { INSTRUCTIONS as codex } from "./codex/instructions.js";
import { INSTRUCTIONS as copilotCli } from "./copilot-cli/instructions.js";
import { INSTRUCTIONS as geminiCli } from "./gemini-cli/instructions.js";
import type { InstructionFormat } from "./instruction-files.js";
import { INSTRUCTIONS as opencode } from "./opencode/instructions.js";
import { INSTRUCTIONS as pi } from "./pi/instructions.js";

/** By the client's name. They are apart from the registry, which the hook and harvest's threads load too. */
export const INSTRUCTION_FORMATS: Readonly<Record<string, InstructionFormat>> = {
  "claude-code": claudeCode,
  codex,
  "copilot-cli": copilotCli,
  "gemini-cli": geminiCli,
  opencode,
  pi,
};
