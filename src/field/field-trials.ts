import type { Workspace } from "../store/workspace.js";

/** Gives a fix to a random half of the user's own sessions. */
export class FieldTrials {
  constructor(readonly workspace: () => Workspace) {}
}
