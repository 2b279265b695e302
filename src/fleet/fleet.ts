import type { Workspace } from "../store/workspace.js";

/** Takes jobs from a queue, and checks a sandbox. */
export class Fleet {
  constructor(readonly workspace: () => Workspace) {}
}
