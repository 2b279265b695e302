import type { Call } from "../../core/model/call.js";
import { wordSet } from "../../core/model/collections.js";
import type { RunCall } from "../../core/model/run.js";
import { traceRecoveries } from "../../diagnose/label/recovery-and-detour.js";

/** The calls of a run: how they are kept, and how they are made again to restore its state. */

/** The clients' tools that change no file. A subagent's own calls are among the run's. */
const BOOKKEEPING = wordSet(`TodoWrite TaskCreate TaskUpdate TaskList TaskGet Task Agent Skill ToolSearch EnterPlanMode
  update_plan write_todos activate_skill`);

/** The calls of one run, in order, with the recovery and the detour of each failure. */
export function runCallsOf(
  calls: readonly Call[],
  project: string,
  replyTokens: ReadonlyMap<string, number> = new Map(),
): RunCall[] {
  const asOne = calls.map((call) => ({ ...call, episode: "run" }));
  const recoveries = traceRecoveries("run", { calls: asOne, project, replyTokens });
  return calls.map(({ id, tool, kind, input, verbatim, status, exitCode, output, failure }) => {
    const [kept, traced] = [{ tool, kind, input, verbatim, status, exitCode, output }, recoveries.get(id)];
    if (!failure || !traced) return { ...kept, failure: null };
    const { cluster, diagnosis, message, stopped } = failure;
    const { recovery, detour } = traced;
    return { ...kept, failure: { cluster, diagnosis, message, stopped, recovered: recovery !== null, detour } };
  });
}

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
