import type { Home } from "../model/home.js";
import type { Checkup } from "./check.js";

/** Checks that each part works on this machine. */
export class Doctor {
  readonly #place: () => Home;

  constructor(place: () => Home) {
    this.#place = place;
  }

  /** It changes nothing and calls no model. A part that is broken is a result, not an error. */
  async check(): Promise<Checkup> {
    const { checkUp } = await import("./checkup.js");
    return checkUp(this.#place(), Date.now());
  }
}
