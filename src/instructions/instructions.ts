import type { Workspace } from "../store/workspace.js";
import type { InstructionOptions } from "./list.js";
import type { InstructionReport } from "./record.js";

/** The rules that each client loads, and what they cost. */
export class Instructions {
  readonly #workspace: () => Workspace;

  constructor(workspace: () => Workspace) {
    this.#workspace = workspace;
  }

  /** Reads the files as they are now, and marks each rule that names a command which keeps failing. */
  async list(options: InstructionOptions = {}): Promise<InstructionReport> {
    const { listInstructions } = await import("./list.js");
    return listInstructions(this.#workspace(), options);
  }
}
