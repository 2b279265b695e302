import type { LearningRun } from "../model/learning.js";
import type { Workspace } from "../store/workspace.js";
import type { LearningReport, LearnOptions } from "./options.js";

/** Learns lessons from graded rollouts. */
export class Learning {
  readonly #workspace: () => Workspace;

  constructor(workspace: () => Workspace) {
    this.#workspace = workspace;
  }

  /** Learns on a suite, and queues the kept lessons for review. After a limit or a crash, the same call goes on. */
  async run(options: LearnOptions): Promise<LearningReport> {
    return (await import("./learn.js")).learn(this.#workspace(), options);
  }

  /** Most recently changed first. */
  list(): LearningRun[] {
    return this.#workspace().store.learning.list();
  }
}
