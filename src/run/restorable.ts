import type { RunCall } from "../model/run.js";

/** Whether the call may have changed the workspace, and so has to be made again to restore it. */
export function leavesTraces({ kind, failure }: RunCall): boolean {
  return !failure?.stopped && kind !== "read" && kind !== "search";
}

/** What keeps the state after these calls from being restored, if anything does. */
export function obstacleToRestoring(calls: readonly RunCall[]): string | null {
  const call = calls.filter(leavesTraces).find(({ kind, input, verbatim }) => kind !== "shell" || !input || !verbatim);
  if (!call) return null;
  return call.kind === "shell" ? "a command that was shortened or held a secret" : `a call of ${call.tool}`;
}
