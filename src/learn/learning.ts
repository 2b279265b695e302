import type { LearningRun } from "../model/learning.js";
import type { Workspace } from "../store/workspace.js";

/** Learns lessons from graded rollouts. */
export class Learning {
  readonly #workspace: () => Workspace;

  constructor(workspace: () => Workspace) {
    this.#workspace = workspace;
  }

  /** Most recently changed first. */
  list(): LearningRun[] {
    return this.#workspace().store.learning.list();
  }
}
