import type { Checkup } from "../doctor/check.js";
import { checkUp } from "../doctor/checkup.js";
import { findDamage, type Repair, repair } from "../doctor/repair.js";
import { Section } from "./section.js";

/** Checks that each part works on this machine, and repairs the store. */
export class Doctor extends Section {
  /** It changes nothing and calls no model. A part that is broken is a result, not an error. */
  async check(): Promise<Checkup> {
    return checkUp(this.access.home(), Date.now());
  }

  /** What `repair` would mend, or null if the store is sound. It changes nothing. */
  async damage(): Promise<string | null> {
    return findDamage(this.access.home().home);
  }

  /** Rebuilds a damaged, emptied or deleted store from its remains, its copies and the transcripts. Null if it is sound. */
  async repair(): Promise<Repair | null> {
    return repair(this.access.home(), this.access.unclustered);
  }
}
