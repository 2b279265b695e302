import type { Mishap, Pitfall, PitfallOptions } from "../../report/pitfalls/pitfalls.js";
import { lookUp, pitfallsIn } from "../../report/pitfalls/pitfalls.js";
import { Section } from "./section.js";

/** What worked before, for an agent that meets a failure again. It reads no transcript and runs nothing. */
export class Advice extends Section {
  /** The friction that has recurred in a project, worst first. */
  async pitfalls(options: PitfallOptions = {}): Promise<Pitfall[]> {
    return pitfallsIn(this.context(), options);
  }

  /** Null if the project has not met this failure. */
  async lookUp(mishap: Mishap): Promise<Pitfall | null> {
    return lookUp(this.context(), mishap);
  }
}
