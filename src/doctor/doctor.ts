import type { Workspace } from "../store/workspace.js";

/** Checks that each part works on this machine. */
export class Doctor {
  constructor(readonly workspace: () => Workspace) {}
}
