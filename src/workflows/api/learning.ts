import type { LearningRun } from "../../core/model/learning.js";
import type { Workspace } from "../../platform/context.js";
import type { LearningReport, LearnOptions } from "../learn/options.js";

/** Learns lessons from graded rollouts. */
export class Learning {
  readonly #workspace: () => Workspace;

  constructor(workspace: () => Workspace) {
    this.#workspace = workspace;
  }

  /** Learns on a suite, and queues the kept lessons for review. After a limit or a crash, the same call goes on. */
  async run(options: LearnOptions): Promise<LearningReport> {
    return (await import("../learn/learn.js")).learn(this.#workspace(), options);
  }

  /** Most recently changed first. */
  list(): LearningRun[] {
    return this.#workspace().store.learning.list();
  }
}
