import type { InstructionOptions } from "../../fix/instructions/list.js";
import { listInstructions } from "../../fix/instructions/list.js";
import type { InstructionReport } from "../../fix/instructions/record.js";
import { Section } from "./section.js";

/** The rules that each client loads, and what they cost. */
export class Instructions extends Section {
  /** Reads the files as they are now, and marks each rule that names a command which keeps failing. */
  async list(options: InstructionOptions = {}): Promise<InstructionReport> {
    return listInstructions(this.context(), options);
  }
}
