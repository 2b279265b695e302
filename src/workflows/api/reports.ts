import { type InstructionOptions, listInstructions } from "../../fix/instructions/list.js";
import type { InstructionReport } from "../../fix/instructions/record.js";
import { type ServeOptions, serveAtlas } from "../../report/atlas/live.js";
import type { AtlasServer } from "../../report/atlas/site.js";
import { type AtlasFile, type AtlasOptions, writeAtlas } from "../../report/atlas/write.js";
import { lookUp, type Mishap, type Pitfall, type PitfallOptions, pitfallsIn } from "../../report/pitfalls/pitfalls.js";
import { Section } from "./section.js";

/** Everything in the store, as one page. */
export class Atlas extends Section {
  /** One HTML file that makes no request. */
  async write(options: AtlasOptions = {}): Promise<AtlasFile> {
    return writeAtlas(this.access.context(), options);
  }

  /** The same page, live, on loopback, where fixes can be decided on. Close the server before the `Flywheel`. */
  async serve(options: ServeOptions = {}): Promise<AtlasServer> {
    return serveAtlas(this.access.context(), options);
  }
}

/** What worked before, for an agent that meets a failure again. It reads no transcript and runs nothing. */
export class Advice extends Section {
  /** The friction that has recurred in a project, worst first. */
  async pitfalls(options: PitfallOptions = {}): Promise<Pitfall[]> {
    return pitfallsIn(this.access.context(), options);
  }

  /** Null if the project has not met this failure. */
  async lookUp(mishap: Mishap): Promise<Pitfall | null> {
    return lookUp(this.access.context(), mishap);
  }
}

/** The rules that each client loads, and what they cost. */
export class Instructions extends Section {
  /** Reads the files as they are now, and marks each rule that names a command which keeps failing. */
  async list(options: InstructionOptions = {}): Promise<InstructionReport> {
    return listInstructions(this.access.context(), options);
  }
}
