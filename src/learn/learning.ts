import type { Workspace } from "../store/workspace.js";

/** Learns lessons from graded rollouts. */
export class Learning {
  constructor(readonly workspace: () => Workspace) {}
}
