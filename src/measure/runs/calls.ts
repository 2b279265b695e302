import type { Call, RecoveryAndDetour } from "../../core/model/call.js";
import type { RunCall } from "../../core/model/run.js";
import { traceRecoveries } from "../../diagnose/label/recovery-and-detour.js";

/** A labelled call as a run keeps it. `traced` is that of a failed one. */
function runCallOf(call: Call, traced: RecoveryAndDetour | undefined): RunCall {
  const { tool, kind, input, verbatim, status, exitCode, output } = call;
  const kept = { tool, kind, input, verbatim, status, exitCode, output };
  if (!call.failure || !traced) return { ...kept, failure: null };
  const { cluster, diagnosis, message, stopped } = call.failure;
  const { recovery, detour } = traced;
  return { ...kept, failure: { cluster, diagnosis, message, stopped, recovered: recovery !== null, detour } };
}

/** The calls of one run, in order, with the recovery and the detour of each failure. */
export function runCallsOf(
  calls: readonly Call[],
  project: string,
  replyTokens: ReadonlyMap<string, number> = new Map(),
): RunCall[] {
  const asOne = calls.map((call) => ({ ...call, episode: "run" }));
  const recoveries = traceRecoveries("run", { calls: asOne, project, replyTokens });
  return calls.map((call) => runCallOf(call, recoveries.get(call.id)));
}
