import { basename } from "pathe";
import { type Call, type FailedCall, isFailed, type Recovery } from "../../core/model/call.js";
import { sameWords } from "../../core/model/collections.js";
import { errorExplains } from "../../core/model/correction.js";
import { isJobReport } from "../../core/model/signature.js";
import { clipEnd } from "../../core/model/text.js";
import { placeInProject } from "../../core/shell/correct.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import { isProbe, isWorker } from "../../core/shell/programs.js";
import { type Attempt, compareAttempts, mayRepeat, type SameJob } from "./compare.js";

/** A call further on than this is more likely a new job than a recovery. */
export const RECOVERY_WINDOW = 20;
const STEP_LENGTH = 240;

/** Whether the call did its job: it succeeded, or a runner or linter ran and reported in red. */
export function didItsJob(call: Call): boolean {
  return call.status === "ok" || (isFailed(call) && isJobReport(call.failure.diagnosis.class));
}

/** Finds recoveries among the calls of one project, parsing each command once. */
export class RecoveryFinder {
  private readonly parsed = new Map<Call, readonly Attempt[]>();

  constructor(private readonly project: string | null) {}

  /** The first of the `later` calls that did the same job and worked. */
  find(failed: FailedCall, later: readonly Call[]): Recovery | null {
    // A red test has recovered only once it is green; a mistyped test command, as soon as the tests run.
    const isFriction = failed.failure.diagnosis.nature === "friction";
    for (const [index, candidate] of later.slice(0, RECOVERY_WINDOW).entries()) {
      if (candidate.kind !== failed.kind || !(isFriction ? didItsJob(candidate) : candidate.status === "ok")) continue;
      // Calls of one reply were written together, before the agent had seen the failure.
      if (candidate.reply !== null && candidate.reply === failed.reply) continue;
      const between = later.slice(0, index);
      const sameJob =
        failed.kind === "shell"
          ? this.compareCommands(failed, between, candidate)
          : compareToolCalls(failed, candidate);
      if (!sameJob) continue;
      const step = between.findLast((call) =>
        failed.kind === "edit"
          ? call.kind === "read" && call.input === candidate.input
          : failed.kind === "shell" && this.changedSomething(call),
      );
      const after =
        step && !sameJob.change ? { kind: step.kind, input: step.input && clipEnd(step.input, STEP_LENGTH) } : null;
      return { call: candidate.id, change: sameJob.change, after };
    }
    return null;
  }

  private compareCommands(failed: FailedCall, between: readonly Call[], candidate: Call): SameJob | null {
    const { signature, class: failureClass } = failed.failure.diagnosis;
    const culprit = this.attemptsOf(failed).find(({ invocation }) => invocation.offset === failed.failure.culprit);
    if (!culprit || !mayRepeat(culprit.invocation, candidate.input ?? "")) return null;
    const attempts = this.attemptsOf(candidate);
    const comparisons = attempts.map((attempt) => compareAttempts(culprit, attempt, signature));
    const at = comparisons.findIndex((comparison) => comparison?.change);
    const change = comparisons[at]?.change;
    // When the shell cannot parse a line, no one command in it is to blame, and nor is a change to one the cure.
    const isUnparsed = failureClass === "shell_syntax" && change?.kind !== "quote";
    if (!change || isUnparsed) return comparisons.some(Boolean) ? { change: null } : null;

    // After `git pull`, a `git push --quiet` that works owes nothing to its flag.
    const isNew = ({ invocation }: Attempt): boolean =>
      !this.attemptsOf(failed).some((tried) => sameWords(tried.invocation.words, invocation.words));
    const hasOtherCure =
      between.some((call) => this.changedSomething(call)) || attempts.slice(0, at).filter(isNew).some(acts);
    return { change: hasOtherCure && !errorExplains(change, signature, failureClass) ? null : change };
  }

  private changedSomething(call: Call): boolean {
    return (
      call.status === "ok" && (call.kind === "edit" || (call.kind === "shell" && this.attemptsOf(call).some(acts)))
    );
  }

  private attemptsOf(call: Call): readonly Attempt[] {
    const where = { directory: call.directory, project: this.project };
    const attempts =
      this.parsed.get(call) ??
      parseCommandLine(call.input ?? "").invocations.map((invocation) => ({
        invocation,
        place: () => placeInProject(invocation, where),
      }));
    this.parsed.set(call, attempts);
    return attempts;
  }
}

function compareToolCalls(failed: FailedCall, candidate: Call): SameJob | null {
  const isAboutAFile = failed.kind === "read" || failed.kind === "edit";
  const sameJob = isAboutAFile
    ? basename(failed.input ?? "") === basename(candidate.input ?? "")
    : failed.tool === candidate.tool;
  return sameJob ? { change: null } : null;
}

function acts({ invocation }: Attempt): boolean {
  return isWorker(invocation) && !isProbe(invocation);
}
