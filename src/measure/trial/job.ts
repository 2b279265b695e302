import { basename } from "pathe";
import type { Occurrence } from "../../core/model/cluster.js";
import { sameWords } from "../../core/model/collections.js";
import type { RunCall } from "../../core/model/run.js";
import { isJobReport } from "../../core/model/signature.js";
import type { Invocation } from "../../core/shell/invocation.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import { isMainJob, isScaffolding } from "../../core/shell/programs.js";
import { compareAttempts } from "../../diagnose/label/compare.js";
import { surelyRan } from "./control-flow.js";
import { hasTargetOf, isDryRun, takesAsArgument, targetOf } from "./target.js";

/** Whether a run really did the job that a recorded call failed at. */
export function didJobOf(failed: Occurrence, calls: readonly RunCall[]): boolean {
  // A mistyped test command is mended once the tests run. A red test is mended only once it is green.
  const mayBeRed = failed.failure.diagnosis.nature === "friction";
  const worked = calls.filter(
    ({ kind, status, failure }) =>
      kind === failed.kind && (status === "ok" || (mayBeRed && failure && isJobReport(failure.diagnosis.class))),
  );
  if (failed.kind !== "shell") return worked.some((call) => isSameToolJob(failed, call));

  const jobs = jobsOf(failed);
  const isJob = (later: Invocation): boolean => jobs.some((job) => carriesOut(later, job, failed));
  return worked.some(({ input, status, exitCode, failure }) => {
    const succeeded = status === "ok";
    return surelyRan(input ?? "", {
      isJob,
      succeeded,
      hasRedTests: failure?.diagnosis.class === "test_failure",
      searchesShow: !succeeded || exitCode === 0,
      needsOutput: !mayBeRed,
    });
  });
}

/** Whether `later` really runs the job. The labeller's test for a recovery is too loose: it takes `sh -n job` for `job`. */
function carriesOut(later: Invocation, job: Invocation, { failure, recoveredBy }: Occurrence): boolean {
  const attempt = (invocation: Invocation) => ({ invocation, place: (): null => null });
  const repeats = (one: Invocation, other: Invocation): boolean =>
    compareAttempts(attempt(other), attempt(one), failure.diagnosis.signature) !== null;
  const runsIt = (one: Invocation): boolean => !isDryRun(one, job) && !takesAsArgument(one, job);
  const recoveries = commandsIn(recoveredBy?.input).filter((recovery) => repeats(recovery, job) && runsIt(recovery));
  const isLike = (model: Invocation): boolean =>
    sameWords(targetOf(later.words), targetOf(model.words)) || (hasTargetOf(later, model) && repeats(later, model));
  return runsIt(later) && [job, ...recoveries].some(isLike);
}

/** The commands that the failed call was meant to run. After a failed `cd` or wrapper, those are the later ones. */
function jobsOf({ input, failure: { culprit } }: Occurrence): Invocation[] {
  const all = commandsIn(input);
  const [blamed, later] = [
    all.filter(({ offset }) => offset === culprit),
    all.filter(({ offset }) => offset > (culprit ?? -1)),
  ];
  return [blamed, later.filter(isMainJob), later].find((jobs) => jobs.length > 0) ?? all;
}

function commandsIn(line: string | null | undefined): Invocation[] {
  const { invocations } = parseCommandLine(line ?? "");
  const commands = invocations.filter((invocation) => !isScaffolding(invocation));
  return commands.length > 0 ? commands : [...invocations];
}

function isSameToolJob(failed: Occurrence, call: RunCall): boolean {
  if (call.kind === "read" || call.kind === "edit") return basename(failed.input ?? "") === basename(call.input ?? "");
  return call.kind === "search" || call.tool === failed.tool;
}
