export type { Instructions } from "./instructions.js";
export type { InstructionOptions } from "./list.js";
export type {
  ClientInstructions,
  FailingCommand,
  InstructionFile,
  InstructionReport,
  InstructionRule,
} from "./record.js";
