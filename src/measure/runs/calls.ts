import type { Aftermath, Call } from "../../core/model/call.js";
import type { RunCall } from "../../core/model/run.js";
import { traceAftermaths } from "../../diagnose/label/recovery-and-detour.js";

/** A labelled call as a run keeps it. `aftermath` is that of a failed one. */
export function runCallOf(call: Call, aftermath: Aftermath | undefined): RunCall {
  const { tool, kind, input, verbatim, status, exitCode, output } = call;
  const kept = { tool, kind, input, verbatim, status, exitCode, output };
  if (!call.failure || !aftermath) return { ...kept, failure: null };
  const { cluster, diagnosis, message, stopped } = call.failure;
  const { recovery, detour } = aftermath;
  return { ...kept, failure: { cluster, diagnosis, message, stopped, recovered: recovery !== null, detour } };
}

/** The calls of one run, in order, with the recovery and the detour of each failure. */
export function runCallsOf(
  calls: readonly Call[],
  project: string,
  replyTokens: ReadonlyMap<string, number> = new Map(),
): RunCall[] {
  const asOne = calls.map((call) => ({ ...call, episode: "run" }));
  const aftermaths = traceAftermaths("run", { calls: asOne, project, replyTokens });
  return calls.map((call) => runCallOf(call, aftermaths.get(call.id)));
}
