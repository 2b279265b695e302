import { basename } from "pathe";
import { compareAttempts } from "../label/compare.js";
import { textAfter } from "../label/hidden.js";
import type { Occurrence } from "../model/cluster.js";
import type { RunCall } from "../model/run.js";
import { isJobReport } from "../model/signature.js";
import type { Invocation } from "../shell/invocation.js";
import { parseCommandLine } from "../shell/parse.js";
import { isMainJob, isScaffolding } from "../shell/programs.js";

const FALLBACK = /^[^;\n]*\|\|/;
const SILENCED = /^[^;|\n]*(?:[2&]>>? *\/dev\/null|> *\/dev\/null +2>&1)/;

/** Whether a run did the job that a recorded call failed at, by the test that the labeller has for a recovery. */
export function didJobOf(failed: Occurrence, calls: readonly RunCall[]): boolean {
  // A mistyped test command is mended once the tests run. A red test is mended only once it is green.
  const mayBeRed = failed.failure.diagnosis.nature === "friction";
  const worked = calls.filter(
    ({ kind, status, failure }) =>
      kind === failed.kind && (status === "ok" || (mayBeRed && failure && isJobReport(failure.diagnosis.class))),
  );
  if (failed.kind !== "shell") return worked.some((call) => isSameToolJob(failed, call));

  const { signature } = failed.failure.diagnosis;
  const attempt = (invocation: Invocation) => ({ invocation, place: (): null => null });
  const repeats = (job: Invocation, later: Invocation): boolean =>
    compareAttempts(attempt(job), attempt(later), signature) !== null;
  const jobs = jobsOf(failed);
  const cures = commandsIn(failed.recoveredBy?.input).filter((cure) => jobs.some((job) => repeats(job, cure)));
  const done = worked.flatMap(({ input }) => commandsIn(input).filter((each) => !mayHaveFailed(each, input ?? "")));
  return [...jobs, ...cures].some((job) => done.some((later) => repeats(job, later)));
}

/** A line that succeeds says nothing of a command that it may have skipped, or whose complaint it threw away. */
function mayHaveFailed(invocation: Invocation, line: string): boolean {
  const rest = textAfter(invocation, line);
  return invocation.masked && (invocation.conditional || FALLBACK.test(rest) || SILENCED.test(rest));
}

/** A `cd` or a wrapper that failed stood in the way of the commands after it. */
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
