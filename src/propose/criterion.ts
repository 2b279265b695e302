import type { Members } from "../cluster/summarise.js";
import type { Occurrence } from "../model/cluster.js";
import { groupBy } from "../model/collections.js";
import type { Criterion, Witness } from "../model/fix.js";

const MAX_WITNESSES = 10;

/** Fixes what success means, from the recorded failures alone. It is given no fix, so no fix can shape it. */
export function sealCriterion(members: Members): Criterion {
  const witnesses = members.toReversed().flatMap((member) => witnessOf(member) ?? []);
  const distinct = groupBy(witnesses, ({ command, directory }) => JSON.stringify([command, directory]));
  return {
    signature: members[0].failure.diagnosis.signature,
    class: members[0].failure.diagnosis.class,
    since: members[0].startedAt,
    witnesses: [...distinct.values()].slice(0, MAX_WITNESSES).map(([newest]) => newest),
  };
}

function witnessOf({ id, kind, input, verbatim, directory, project, failure }: Occurrence): Witness | null {
  const { culprit, stopped, diagnosis } = failure;
  if (kind !== "shell" || !verbatim || stopped || input === null || culprit === null) return null;
  // The sandbox has no network, so such a failure would come back for the wrong reason.
  if (directory === null || project === null || diagnosis.class === "network") return null;
  return { call: id, command: input, directory, project, culprit };
}
