import type { Occurrence } from "../../core/model/cluster.js";
import { groupBy } from "../../core/model/collections.js";
import type { Criterion, Witness } from "../../core/model/fix.js";
import { SHORTENED } from "../../core/model/text.js";
import { REDACTED } from "../../core/redact/mark.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import type { Store } from "../../platform/store/store.js";
import { findGreenChecks } from "./green-checks.js";
import { postConditionsOf } from "./post-conditions.js";

const MAX_WITNESSES = 10;

/** Fixes what success means, from the record alone. It is given no fix, so no fix can shape it. */
export function sealCriterion(members: Members, store?: Store): Criterion {
  const replayable = members.toReversed().flatMap((member) => witnessOf(member) ?? []);
  const exact = replayable.filter(({ command }) => !command.includes(REDACTED));
  const witnesses = exact.length > 0 ? exact : replayable;
  const distinct = groupBy(witnesses, ({ command, directory }) => JSON.stringify([command, directory]));
  const criterion = {
    signature: members[0].failure.diagnosis.signature,
    class: members[0].failure.diagnosis.class,
    since: members[0].startedAt,
    witnesses: [...distinct.values()].slice(0, MAX_WITNESSES).map(([newest]) => newest),
  };
  if (!store || criterion.witnesses.length === 0) return criterion;
  const sealed = criterion.witnesses.map((witness) => {
    const { failure, output } = members.find(({ id }) => id === witness.call) as Occurrence;
    return [witness.call, postConditionsOf(witness, failure, output ?? "")];
  });
  return {
    ...criterion,
    postConditions: Object.fromEntries(sealed),
    checks: findGreenChecks(store, criterion.witnesses),
  };
}

export function witnessOf({ id, kind, input, verbatim, directory, project, failure }: Occurrence): Witness | null {
  const { culprit, stopped, diagnosis } = failure;
  if (kind !== "shell" || stopped || input === null || culprit === null) return null;
  const lacksOnlySecrets = input.includes(REDACTED) && !input.includes(SHORTENED) && !directory?.includes(REDACTED);
  if (!verbatim && !lacksOnlySecrets) return null;
  // The sandbox has no network, so such a failure would come back for the wrong reason.
  if (directory === null || project === null || diagnosis.class === "network") return null;
  return { call: id, command: input, directory, project, culprit };
}
