import type { Workspace } from "../store/workspace.js";

/** The rules that each client loads, and what they cost. */
export class Instructions {
  constructor(readonly workspace: () => Workspace) {}
}
