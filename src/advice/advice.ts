import type { Workspace } from "../store/workspace.js";

/** What worked before, for an agent that meets a failure again. */
export class Advice {
  constructor(readonly workspace: () => Workspace) {}
}
