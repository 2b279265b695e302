import type { Workspace } from "../store/workspace.js";

/** Runs an agent on the same tasks with and without a fix. */
export class Trials {
  constructor(readonly workspace: () => Workspace) {}
}
