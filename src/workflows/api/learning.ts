import type { LearningRun } from "../../core/model/learning.js";
import { learn } from "../learn/learn.js";
import type { LearningReport, LearnOptions } from "../learn/options.js";
import { Section } from "./section.js";

/** Learns lessons from graded rollouts. */
export class Learning extends Section {
  /** Learns on a suite, and queues the kept lessons for review. After a limit or a crash, the same call goes on. */
  async run(options: LearnOptions): Promise<LearningReport> {
    return learn(this.context(), options);
  }

  /** Most recently changed first. */
  list(): LearningRun[] {
    return this.context().store.learning.list();
  }
}
