import type { Correction } from "../../core/model/correction.js";
import type { Measurement, ReplayRun, Verdict } from "../../core/model/evidence.js";
import type { NoteContent, SkillContent, Witness } from "../../core/model/fix.js";
import { clusterIdOf, isJobReport } from "../../core/model/signature.js";
import { correctCommandLine, makesMistake } from "../../core/shell/correct.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import { jobsOf, watchExitCodes } from "./exit-codes.js";
import { obstacleTo, type Replay, type ReplaySettings, replay } from "./replay.js";
import type { Rig } from "./replay-context.js";

/** A project moves on, and an old witness may name a script that is gone. So a few get their chance. */
const MAX_TRIED = 3;
const MOST_TELLING_FIRST: readonly Verdict[] = ["confirmed", "refuted", "not_reproduced", "could_not_run"];

/** From here up, an exit code means that a command could not start, or was killed. */
const FIRST_ABNORMAL_EXIT = 126;

/** A witness and its advised form. `corrected` lists the jobs in which they differ. */
interface Pair {
  readonly witness: Witness;
  readonly advised: string;
  readonly corrected: readonly number[];
}

interface Finding {
  readonly verdict: Verdict;
  readonly detail: string;
  readonly runs: readonly ReplayRun[];
}

/** Shows that a note is true: the failed form still fails with its signature, and the advised form works. */
export async function measureAdvice(note: NoteContent | SkillContent, rig: Rig): Promise<Measurement> {
  const { machine } = rig;
  const pairs = note.criterion.witnesses.flatMap((witness) => pairOf(witness, note.correction) ?? []);
  const runnable = pairs.filter(({ witness }) => obstacleTo(witness, machine) === null);
  if (!pairs[0]) {
    return ranNothing(
      "not_replayable",
      "No recorded command can be run again to test this advice. `flywheel show` has the recorded recoveries.",
    );
  }
  if (runnable.length === 0) return ranNothing("could_not_run", obstacleTo(pairs[0].witness, machine) as string);
  const settings = await rig.open();
  if ("missing" in settings) return ranNothing("could_not_run", `${settings.missing} Nothing was run.`);

  const findings: Finding[] = [];
  for (const pair of runnable.slice(0, MAX_TRIED)) {
    findings.push(await tryPair(pair, clusterIdOf(note.criterion.signature), settings));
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

function pairOf(witness: Witness, correction: Correction | null): Pair | null {
  if (correction === null) return null;
  const line = parseCommandLine(witness.command);
  const advised = correctCommandLine(correction, line, witness);
  const mistakes = line.invocations.filter((each) => makesMistake(correction, each, witness));
  const corrected = jobsOf(line.invocations).flatMap((job, index) =>
    mistakes.some(({ start }) => start === job.start) ? index : [],
  );
  return advised !== witness.command && corrected.length > 0 ? { witness, advised, corrected } : null;
}

async function tryPair(
  { witness, advised, corrected }: Pair,
  cluster: string,
  settings: ReplaySettings,
): Promise<Finding> {
  const before = await replay(witness, { form: "failed" }, settings);
  if ("couldNotRun" in before)
    return {
      verdict: "could_not_run",
      detail: `The failed form could not run: ${before.couldNotRun}.`,
      runs: before.run ? [before.run] : [],
    };
  if (before.failure?.cluster !== cluster) return { ...judgeOtherOutcome(before), runs: [before.run] };

  // The failed form runs exactly as recorded. The advised one must not pass merely because a pipe hides its crash.
  const after = await replay(
    witness,
    { form: "advised", command: advised, watched: watchExitCodes(advised) },
    settings,
  );
  if ("couldNotRun" in after) {
    return {
      verdict: "could_not_run",
      detail: `The advised form could not run: ${after.couldNotRun}.`,
      runs: after.run ? [before.run, after.run] : [before.run],
    };
  }
  return { ...judgeAdvisedForm(after, corrected, cluster), runs: [before.run, after.run] };
}

function judgeOtherOutcome({ failure }: Replay): Omit<Finding, "runs"> {
  if (!failure) return { verdict: "not_reproduced", detail: "The failed form now works." };
  return { verdict: "not_reproduced", detail: `The failed form now fails in another way: ${failure.message}` };
}

/** Only the jobs that the advice changed are on trial, and a red report counts only if it can be no other job's. */
function judgeAdvisedForm(
  { run, failure, exits }: Replay,
  corrected: readonly number[],
  cluster: string,
): Omit<Finding, "runs"> {
  const own = exits.filter(({ job }) => corrected.includes(job));
  const failed = exits.filter(({ exitCode }) => exitCode !== 0);
  if (own.length > 0 && own.every(({ exitCode }) => exitCode === 0) && failure?.cluster !== cluster) {
    return { verdict: "confirmed", detail: "The failed form still fails the same way, and the advised form works." };
  }
  const isOwnReport =
    failed.length > 0 && failed.every((exit) => own.includes(exit) && exit.exitCode < FIRST_ABNORMAL_EXIT);
  if (isOwnReport && failure && isJobReport(failure.diagnosis.class)) {
    return {
      verdict: "confirmed",
      detail: "The failed form still fails the same way. The advised form runs the job, which reports in red.",
    };
  }
  return {
    verdict: "refuted",
    detail: `The advised form fails too: ${failure?.message || `exit code ${run.exitCode}`}`,
  };
}
