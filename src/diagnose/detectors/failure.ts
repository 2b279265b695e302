import { type FailedCall, isFailed, type RecoveryAndDetour } from "../../core/model/call.js";
import type { FailureEvidence } from "../../core/model/cluster.js";
import type { NewObservation } from "../../core/model/observation.js";
import type { Signature } from "../../core/model/signature.js";
import { listed } from "../../core/model/text.js";
import { RECOVERY_WINDOW } from "../label/recovery.js";
import { traceRecoveries } from "../label/recovery-and-detour.js";
import { type Detection, type Detector, toObservations } from "./detector.js";
import { similarityKeys } from "./similarity.js";

/**
 * Failed calls, each with its recovery and its detour. The labeller diagnoses a call as it is read, since that takes the
 * whole output, which is not stored. This observation is where that diagnosis is kept.
 */
export const failure: Detector<"failure"> = {
  type: "failure",
  version: 1,
  noun: "failed call",
  detect({ id, agent, project }, own, history) {
    if (!own.some(isFailed)) return [];
    const next = history.episodeAfter(id);
    const calls = next ? [...own, ...history.callsOf(next.id, RECOVERY_WINDOW)] : own;
    const replies = calls.flatMap((call) => call.reply ?? []);
    const traced = traceRecoveries(id, { calls, project, replyTokens: history.replyTokens(agent, replies) });
    return own.filter(isFailed).map((call) => detectionOf(call, traced.get(call.id)));
  },
  explain,
  similarityKeys,
};

const UNTRACED: RecoveryAndDetour = { recovery: null, detour: { calls: 1, seconds: 0, tokens: 0 } };

/** The observation of a failed call whose episode is not at hand. Its recovery is traced once both are stored. */
export function observeFailedCall(call: FailedCall): NewObservation[] {
  return toObservations(failure.type, { id: call.episode, agent: call.agent }, [detectionOf(call)]);
}

function detectionOf(call: FailedCall, { recovery, detour }: RecoveryAndDetour = UNTRACED): Detection {
  const { cluster: signatureId, diagnosis, message, culprit, hidden, stopped } = call.failure;
  const evidence: FailureEvidence = { hidden, recovery };
  return { ...diagnosis, call, signatureId, message, culprit, stopped, detour, evidence };
}

function explain({ cause, program, subject }: Signature, isMerged: boolean): string {
  if (cause !== "unrecognised") {
    const shared = [
      ...(program === null ? [] : [`program \`${program}\``]),
      ...(subject === null ? [] : [`subject \`${subject}\``]),
    ];
    return shared.length === 0
      ? `Each matches the rule \`${cause}\`, whatever the file, program or client.`
      : `Each matches the rule \`${cause}\`, with the same ${listed(shared)}.`;
  }
  if (subject === null) return `No rule knows this error. In each, \`${program}\` failed without a message.`;
  return isMerged
    ? "No rule knows this error. The messages come from one program, and each differs from another only in names or in one word."
    : `No rule knows this error. \`${program}\` gave the same message, apart from paths, numbers and quoted names.`;
}
