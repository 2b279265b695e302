import type { Workspace } from "../store/workspace.js";

/** The agent runs of trials and of learning, and the step that sank one. */
export class Runs {
  constructor(readonly workspace: () => Workspace) {}
}
