import { groupBy } from "../../core/model/collections.js";
import type { Observation } from "../../core/model/observation.js";
import { detectorFor } from "../detectors/registry.js";
import type { Members } from "./summarise.js";

/** Why a cluster's members belong together. */
export interface Membership {
  readonly reason: string;
  /** Commonest first. */
  readonly signatures: readonly MemberSignature[];
  /** Calls that have no signature of their own, because a guard for this cluster stopped them. */
  readonly stopped: number;
}

export interface MemberSignature {
  readonly signature: string;
  readonly calls: number;
  /** The version of the rules that gave it to its newest call. */
  readonly rulesVersion: number;
  /** False where only older rules put it here: the transcripts of these calls could not be read again. */
  readonly isCurrent: boolean;
}

/** `current` are the signatures that lead to the cluster under today's rules. */
export function membershipOf(members: Members<Observation>, current: ReadonlySet<string>): Membership {
  const ran = members.filter(({ stopped }) => !stopped);
  const signatures = [...groupBy(ran.toReversed(), ({ ownSignature }) => ownSignature)]
    .map(([signature, calls]) => ({
      signature,
      calls: calls.length,
      rulesVersion: calls[0].rulesVersion,
      isCurrent: current.has(signature),
    }))
    .sort((a, b) => b.calls - a.calls);
  const isMerged = signatures.filter(({ isCurrent }) => isCurrent).length > 1;
  const { type, diagnosis } = members[0];
  const reason =
    ran.length === 0 ? "One guard stopped these calls." : detectorFor(type).explain(diagnosis.signature, isMerged);
  return { reason, signatures, stopped: members.length - ran.length };
}
