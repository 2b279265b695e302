import type { Trial } from "../model/trial.js";
import type { Workspace } from "../store/workspace.js";

/** Runs an agent on the same tasks with and without a fix. */
export class Trials {
  readonly #workspace: () => Workspace;

  constructor(workspace: () => Workspace) {
    this.#workspace = workspace;
  }

  /** Newest first. */
  list(): Trial[] {
    return this.#workspace().store.trials.list();
  }
}
