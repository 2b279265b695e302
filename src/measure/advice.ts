import type { Failure } from "../model/call.js";
import type { Correction } from "../model/correction.js";
import type { Measurement, ReplayRun, Verdict } from "../model/evidence.js";
import type { NoteContent, Witness } from "../model/fix.js";
import { clusterIdOf, isJobReport } from "../model/signature.js";
import { findSandbox } from "../sandbox/find.js";
import type { SandboxSettings } from "../sandbox/sandbox.js";
import { correctCommandLine } from "../shell/correct.js";
import { parseCommandLine } from "../shell/parse.js";
import { obstacleTo, type ReplaySettings, replay } from "./replay.js";

/** A project moves on, and an old witness may name a script that is gone. So a few get their chance. */
const MAX_TRIED = 3;
const MOST_TELLING_FIRST: readonly Verdict[] = ["confirmed", "refuted", "not_reproduced", "could_not_run"];
const SANDBOX_DENIAL = /read-only file system|operation not permitted|\bEROFS\b|\bEPERM\b/i;

interface Finding {
  readonly verdict: Verdict;
  readonly detail: string;
  readonly runs: readonly ReplayRun[];
}

/** Shows that a note is true: the failed form still fails with its signature, and the advised form works. */
export async function measureAdvice(
  note: NoteContent,
  settings: SandboxSettings,
  timeoutMs: number,
): Promise<Measurement> {
  const { machine } = settings;
  const pairs = note.criterion.witnesses.flatMap((witness) => advisedFormOf(witness, note.correction) ?? []);
  const runnable = pairs.filter(({ witness }) => obstacleTo(witness, machine) === null);
  if (!pairs[0]) {
    return ranNothing(
      "not_replayable",
      "No recorded command can be run again to test this advice. `flywheel show` has the recorded recoveries.",
    );
  }
  if (runnable.length === 0) return ranNothing("could_not_run", obstacleTo(pairs[0].witness, machine) as string);
  const sandbox = await findSandbox(settings);
  if ("missing" in sandbox) return ranNothing("could_not_run", `${sandbox.missing} Nothing was run.`);

  const findings: Finding[] = [];
  for (const { witness, advised } of runnable.slice(0, MAX_TRIED)) {
    findings.push(
      await tryWitness(witness, advised, clusterIdOf(note.criterion.signature), { sandbox, machine, timeoutMs }),
    );
    if (findings.at(-1)?.verdict === "confirmed") break;
  }
  const rank = ({ verdict }: Finding): number => MOST_TELLING_FIRST.indexOf(verdict);
  const { verdict, detail } = findings.toSorted((a, b) => rank(a) - rank(b))[0] as Finding;
  const runs = findings.flatMap((finding) => finding.runs);
  return { method: "advice", verdict, detail, figures: { witnesses: findings.length, runs: runs.length }, runs };
}

function ranNothing(verdict: Verdict, detail: string): Measurement {
  return { method: "advice", verdict, detail, figures: { witnesses: 0, runs: 0 }, runs: [] };
}

function advisedFormOf(witness: Witness, correction: Correction | null): { witness: Witness; advised: string } | null {
  const advised = correction && correctCommandLine(correction, parseCommandLine(witness.command), witness);
  return advised && advised !== witness.command ? { witness, advised } : null;
}

async function tryWitness(
  witness: Witness,
  advised: string,
  cluster: string,
  settings: ReplaySettings,
): Promise<Finding> {
  const runs: ReplayRun[] = [];
  const finding = (verdict: Verdict, detail: string): Finding => ({ verdict, detail, runs });

  const before = await replay(witness, "failed", witness.command, settings);
  if ("couldNotRun" in before) return finding("could_not_run", `The failed form could not run: ${before.couldNotRun}.`);
  runs.push(before.run);
  if (!before.failure) return finding("not_reproduced", "The failed form now works.");
  if (before.failure.cluster !== cluster) {
    return isDenial(before.failure)
      ? finding("could_not_run", `The sandbox denied the failed form: ${before.failure.message}`)
      : finding("not_reproduced", `The failed form now fails in another way: ${before.failure.message}`);
  }

  const after = await replay(witness, "advised", advised, settings);
  if ("couldNotRun" in after) return finding("could_not_run", `The advised form could not run: ${after.couldNotRun}.`);
  runs.push(after.run);
  const { failure, run } = after;
  if (!failure && run.exitCode === 0)
    return finding("confirmed", "The failed form still fails the same way, and the advised form works.");
  if (failure && isJobReport(failure.diagnosis.class)) {
    return finding(
      "confirmed",
      "The failed form still fails the same way. The advised form runs the job, which reports in red.",
    );
  }
  if (failure && isDenial(failure))
    return finding("could_not_run", `The sandbox denied the advised form: ${failure.message}`);
  return finding("refuted", `The advised form fails too: ${failure?.message || `exit code ${run.exitCode}`}`);
}

function isDenial({ diagnosis, message }: Failure): boolean {
  return (
    diagnosis.class === "network" || diagnosis.signature.cause === "not-authenticated" || SANDBOX_DENIAL.test(message)
  );
}
