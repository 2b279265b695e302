import type { Workspace } from "../store/workspace.js";

/** What has become of the fixes that landed. */
export class Watch {
  constructor(readonly workspace: () => Workspace) {}
}
