import type { Workspace } from "../store/workspace.js";

/** Runs the loop at intervals. */
export class Schedule {
  constructor(readonly workspace: () => Workspace) {}
}
