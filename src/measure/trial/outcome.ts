import { totalDetour } from "../../core/model/call.js";
import type { Run, RunCall, RunFailure } from "../../core/model/run.js";
import type { ArmOutcome, Trial, TrialPair, VoidPair } from "../../core/model/trial.js";
import { similarityKeys } from "../../diagnose/detectors/similarity.js";
import type { Store } from "../../platform/store/store.js";
import { type CompletedRun, isCompleted } from "../runs/paired.js";
import type { TrialSubject } from "./subject.js";
import type { CandidateTask } from "./task.js";

const REFUSED = "the client refused the command that would have done the job";

/** A predicate: whether a harvest would put a run's failure in the cluster, by its signature or by similarity. */
export function createMembershipTest(
  store: Store,
  { cluster, members }: TrialSubject,
): (failure: RunFailure) => boolean {
  const leadsTo = store.clusters.ids();
  const { diagnosis } = members[0].failure;
  const signatures = store.clusters.locate(
    [cluster],
    members.map(({ id }) => id),
  );
  const keys = new Set(signatures.flatMap((signature) => similarityKeys(signature, diagnosis.nature)));
  return ({ cluster: id, diagnosis: { signature, nature } }) =>
    leadsTo.has(id) ? leadsTo.get(id) === cluster : similarityKeys(signature, nature).some((key) => keys.has(key));
}

function outcomeOf(
  { id, result }: CompletedRun,
  task: CandidateTask,
  belongs: (failure: RunFailure) => boolean,
): ArmOutcome {
  const failures = result.calls.flatMap(({ failure }) => failure ?? []).filter(task.counts ?? belongs);
  const [metFailure, didJob] = [failures.length > 0, task.didJob(result)];
  return { run: id, passed: didJob && !metFailure, metFailure, didJob, detour: totalDetour(failures) };
}

/** Why the run says nothing of its arm: it crashed, or was not given what the arm should have been. Else null. */
export function faultIn({ job: { delivery }, result }: Run, isTreated: boolean): string | null {
  if (result.status === "crashed") return result.reason;
  if (delivery.guards.length > 0 && !result.guarded && result.calls.some(({ kind }) => kind === "shell"))
    return "the hook that enforces the guard did not run";
  if (delivery.watchFor.length === 0 || result.seen.length > 0 === isTreated) return null;
  return isTreated
    ? `the model was not sent the text in ${delivery.files[0]?.path}`
    : "the model was sent the fix's text in a run that should be without it";
}

/** Scores two runs as a pair, or says why they do not count. */
export function pairOf(
  { control, treated }: { readonly control: Run; readonly treated: Run },
  candidate: CandidateTask,
  { treatment, measure }: Trial,
  belongs: (failure: RunFailure) => boolean,
): TrialPair | VoidPair {
  const { id: task, heldOut } = candidate.about;
  const judge = (run: Run, isTreated: boolean): ArmOutcome | string => {
    const fault = faultIn(run, isTreated);
    if (fault !== null) return fault;
    const outcome = outcomeOf(run as CompletedRun, candidate, belongs);
    const isLostAnyway = measure === "pass" && outcome.metFailure;
    return !outcome.didJob && !isLostAnyway && wasRefused(run as CompletedRun, candidate) ? REFUSED : outcome;
  };
  const [without, withIt] = [judge(control, false), judge(treated, treatment !== "nothing")];
  if (typeof without !== "string")
    return typeof withIt === "string"
      ? { task, reason: withIt, doubt: 1 }
      : { task, heldOut, control: without, treated: withIt };
  // A control that looks around, and so finds the advice, is also the likelier to pass.
  const hasFoundFix = isCompleted(control) && control.result.seen.length > 0;
  return { task, reason: without, doubt: hasFoundFix ? 1 : typeof withIt === "string" ? 0 : -1 };
}

/** Whether a refused call would have done the job. Unattended, a client refuses what it would have asked about. */
function wasRefused({ result }: CompletedRun, task: CandidateTask): boolean {
  const calls = result.calls.map((call): RunCall => (call.status === "excused" ? { ...call, status: "ok" } : call));
  return task.didJob({ ...result, calls });
}
