import { wordSet } from "../../core/model/collections.js";
import type { RunCall } from "../../core/model/run.js";

/** The clients' tools that change no file. A subagent's own calls are among the run's. */
const BOOKKEEPING = wordSet(`TodoWrite TaskCreate TaskUpdate TaskList TaskGet Task Agent Skill ToolSearch EnterPlanMode
  update_plan write_todos activate_skill`);

/** Whether the call may have changed the workspace, and so has to be made again to restore it. */
export function mayChangeFiles({ tool, kind, status, failure }: RunCall): boolean {
  if (failure?.stopped) return false;
  if (kind === "edit") return status !== "failed" && status !== "excused";
  return kind === "shell" || (kind === "other" && !BOOKKEEPING.has(tool));
}

/** The shell command that makes the call again, if there is one. */
export function commandToRedo({ kind, input, verbatim, redo }: RunCall): string | null {
  return redo ?? (kind === "shell" && input && verbatim ? input : null);
}

/** What keeps the state after these calls from being restored, if anything does. */
export function obstacleToRestoring(calls: readonly RunCall[]): string | null {
  const call = calls.filter(mayChangeFiles).find((each) => commandToRedo(each) === null);
  if (!call) return null;
  return call.kind === "shell" ? "a command that was shortened or held a secret" : `a call of ${call.tool}`;
}

/** Whether a step that had worked now fails. For a command only 127 is certain: clients take a `grep`'s 1 for success. */
export function diverged({ kind, status }: RunCall, exitCode: number): boolean {
  return kind === "edit" ? exitCode !== 0 : status === "ok" && exitCode === 127;
}
