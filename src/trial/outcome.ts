import { likenessKeys } from "../cluster/likeness.js";
import { sum } from "../model/collections.js";
import type { RunFailure } from "../model/run.js";
import type { ArmOutcome } from "../model/trial.js";
import type { CompletedRun } from "../run/paired.js";
import type { Store } from "../store/store.js";
import type { Subject } from "./subject.js";
import type { Candidate } from "./task.js";

/** Tells the failures that a harvest would put in the cluster: by a signature that leads to it, or by likeness. */
export function belongingTo(store: Store, { cluster, members }: Subject): (failure: RunFailure) => boolean {
  const leadsTo = store.clusters.ids();
  const { diagnosis } = members[0].failure;
  const signatures = store.clusters.locate(
    [cluster],
    members.map(({ id }) => id),
  );
  const keys = new Set(signatures.flatMap((signature) => likenessKeys(signature, diagnosis.nature)));
  return ({ cluster: id, diagnosis: { signature, nature } }) =>
    leadsTo.has(id) ? leadsTo.get(id) === cluster : likenessKeys(signature, nature).some((key) => keys.has(key));
}

export function outcomeOf(
  { id, result }: CompletedRun,
  task: Candidate,
  belongs: (failure: RunFailure) => boolean,
): ArmOutcome {
  const failures = result.calls.flatMap(({ failure }) => failure ?? []).filter(task.counts ?? belongs);
  const [metFailure, didJob] = [failures.length > 0, task.didJob(result)];
  const detour = {
    calls: sum(failures, (each) => each.detour.calls),
    seconds: sum(failures, (each) => each.detour.seconds),
    tokens: sum(failures, (each) => each.detour.tokens),
  };
  return { run: id, passed: didJob && !metFailure, metFailure, didJob, detour };
}

/** Why the run was not given what its arm should have been, or null. */
export function faultInDelivery({ job: { delivery }, result }: CompletedRun, isTreated: boolean): string | null {
  if (delivery.guards.length > 0 && !result.guarded && result.calls.some(({ kind }) => kind === "shell"))
    return "the hook that enforces the guard did not run";
  if (delivery.watchFor.length === 0 || result.seen.length > 0 === isTreated) return null;
  return isTreated
    ? `the model was not sent the text in ${delivery.files[0]?.path}`
    : "the model was sent the fix's text in a run that should be without it";
}
