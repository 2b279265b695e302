import type { Correction } from "../../core/model/correction.js";
import type { Witness } from "../../core/model/criterion.js";
import type { AdviceProof, Verdict } from "../../core/model/evidence.js";
import type { Fix } from "../../core/model/fix.js";
import { isJobReport } from "../../core/model/signature.js";
import { correctCommandLine, makesMistake } from "../../core/shell/correct.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import type { Context } from "../../platform/context.js";
import { jobsOf, watchExitCodes } from "./exit-codes.js";
import { describeFailure, type Replay, type Replayer } from "./replay.js";
import { type Conclusion, type RunLimits, rerunWitnesses } from "./witnesses.js";

const STRONGEST_FIRST: readonly Verdict[] = ["confirmed", "refuted", "not_reproduced", "could_not_run"];

/** From here up, an exit code means that a command could not start, or was killed. */
const FIRST_ABNORMAL_EXIT = 126;

interface AdvisedForm {
  readonly command: string;
  /** The jobs in which it differs from the witness. */
  readonly corrected: readonly number[];
}

/** Shows that a note is true: the failed form still fails with its signature, and the advised form works. */
export async function measureAdvice(
  context: Context,
  { criterion, correction }: Pick<Fix, "criterion" | "correction">,
  limits: RunLimits,
): Promise<AdviceProof> {
  const forms = new Map(
    criterion.witnesses.map((witness) => [witness, correction && advisedFormOf(witness, correction)]),
  );
  const request = {
    witnesses: criterion.witnesses.filter((each) => forms.get(each)),
    signature: criterion.signature,
    limits,
  };
  const conclusions: Conclusion[] = [];
  const { verdict, detail, runs } = await rerunWitnesses(context, request, async (witnesses, replayer) => {
    for (const witness of witnesses) {
      conclusions.push(await compareForms(witness, forms.get(witness) as AdvisedForm, replayer));
      if (conclusions.at(-1)?.verdict === "confirmed") break;
    }
    const rank = ({ verdict }: Conclusion): number => STRONGEST_FIRST.indexOf(verdict);
    return conclusions.reduce((best, each) => (rank(each) < rank(best) ? each : best));
  });
  return { method: "advice", verdict, detail, figures: { witnesses: conclusions.length, runs: runs.length }, runs };
}

function advisedFormOf(witness: Witness, correction: Correction): AdvisedForm | null {
  const line = parseCommandLine(witness.command);
  const command = correctCommandLine(correction, line, witness);
  const mistakes = line.invocations.filter((each) => makesMistake(correction, each, witness));
  const corrected = jobsOf(line.invocations).flatMap((job, index) =>
    mistakes.some(({ start }) => start === job.start) ? index : [],
  );
  return command !== witness.command && corrected.length > 0 ? { command, corrected } : null;
}

async function compareForms(
  witness: Witness,
  { command, corrected }: AdvisedForm,
  replayer: Replayer,
): Promise<Conclusion> {
  const before = await replayer.attempt(witness, { form: "failed" });
  if (before.result === "could_not_run")
    return { verdict: "could_not_run", detail: `The failed form could not run: ${before.reason}.` };
  if (before.result !== "red") {
    const change = before.failure ? `fails in another way: ${before.failure.message}` : "works.";
    return { verdict: "not_reproduced", detail: `The failed form now ${change}` };
  }
  // The failed form runs exactly as recorded. The advised one must not pass merely because a pipe hides its crash.
  const after = await replayer.attempt(witness, { form: "advised", command, watched: watchExitCodes(command) });
  if (after.result === "could_not_run")
    return { verdict: "could_not_run", detail: `The advised form could not run: ${after.reason}.` };
  return judgeAdvisedForm(after, corrected);
}

/** Only the jobs that the advice changed are judged, and a red report counts only if it can be no other job's. */
function judgeAdvisedForm(replay: Replay, corrected: readonly number[]): Conclusion {
  const { result, failure, exits } = replay;
  const own = exits.filter(({ job }) => corrected.includes(job));
  const failed = exits.filter(({ exitCode }) => exitCode !== 0);
  if (own.length > 0 && own.every(({ exitCode }) => exitCode === 0) && result !== "red")
    return { verdict: "confirmed", detail: "The failed form still fails the same way, and the advised form works." };
  const isOwnReport =
    failed.length > 0 && failed.every((exit) => own.includes(exit) && exit.exitCode < FIRST_ABNORMAL_EXIT);
  if (isOwnReport && failure && isJobReport(failure.diagnosis.class)) {
    const detail = "The failed form still fails the same way. The advised form runs the job, which reports in red.";
    return { verdict: "confirmed", detail };
  }
  return { verdict: "refuted", detail: `The advised form fails too: ${describeFailure(replay)}` };
}
