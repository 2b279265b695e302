import { groupBy } from "../../core/model/collections.js";
import type { Signature } from "../../core/model/signature.js";
import { listed } from "../../core/model/text.js";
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
export function membershipOf(members: Members, current: ReadonlySet<string>): Membership {
  const ran = members.filter(({ failure }) => !failure.stopped);
  const signatures = [...groupBy(ran.toReversed(), ({ ownSignature }) => ownSignature)]
    .map(([signature, calls]) => ({
      signature,
      calls: calls.length,
      rulesVersion: calls[0].rulesVersion,
      isCurrent: current.has(signature),
    }))
    .sort((a, b) => b.calls - a.calls);
  const isMerged = signatures.filter(({ isCurrent }) => isCurrent).length > 1;
  const reason =
    ran.length === 0 ? "One guard stopped these calls." : reasonFor(members[0].failure.diagnosis.signature, isMerged);
  return { reason, signatures, stopped: members.length - ran.length };
}

function reasonFor({ cause, program, subject }: Signature, isMerged: boolean): string {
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
