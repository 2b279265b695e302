import type { Workspace } from "../store/workspace.js";

/** Everything in the store, as one page. */
export class Atlas {
  constructor(readonly workspace: () => Workspace) {}
}
