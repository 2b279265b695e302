import { basename } from "pathe";
import { distinct } from "../model/collections.js";
import { type Correction, errorExplains, type GuardRule } from "../model/correction.js";
import type { Criterion } from "../model/criterion.js";
import { isMissingProgram } from "../model/signature.js";
import { type CallLocation, flagsOf, makesMistake, placeInProject } from "./correct.js";
import type { CommandLine, Invocation } from "./invocation.js";
import { parseCommandLine, redirectsAFile } from "./parse.js";
import { isProbe, isWorker, jobOf, runsOwnCode } from "./programs.js";

/** What a guard stops. The hook and the backtest both ask here, so that what is measured is what is enforced. */

/** Causes that hold in every folder, whatever else the command says. */
const CAUSES_IN_WORDS = ["unknown-option", "unknown-subcommand", "zsh-unmatched-glob"];

/**
 * Narrows a correction to what is known to fail. A missing `python` fails every `python`, but a missing module fails
 * only the scripts that import it, and a missing script only the folder that lacks it.
 */
export function guardRuleOf(correction: Correction, criterion: Criterion): GuardRule {
  const { command, change } = correction;
  const { signature, witnesses } = criterion;
  if (isMissingProgram(signature, command[0])) return { ...correction, lacks: "program" };
  const isSubject = (word: string): boolean => word === signature.subject || basename(word) === signature.subject;
  const isBlamed =
    command.some(isSubject) ||
    signature.cause === "outside-project" ||
    (["flags", "quote"].includes(change.kind) && errorExplains(change, signature, criterion.class));
  if (isBlamed && CAUSES_IN_WORDS.includes(signature.cause)) return correction;

  const failed = witnesses.flatMap((witness) =>
    parseCommandLine(witness.command).invocations.flatMap((invocation) =>
      invocation.offset === witness.culprit ? { job: exactJobOf(invocation), place: placeOf(invocation, witness) } : [],
    ),
  );
  const places = distinct(failed.flatMap(({ place }) => place ?? []));
  return {
    ...correction,
    ...(isBlamed ? {} : { jobs: distinct(failed.flatMap(({ job }) => job ?? [])) }),
    ...(places.length > 0 && change.kind !== "directory" ? { places } : {}),
    ...(signature.cause === "script-not-executable" ? { lacks: "permission" } : {}),
    ...(criterion.class === "file_not_found" && isSubject(command.at(-1) ?? "") ? { lacks: "file" } : {}),
  };
}

/** What tells one run from another: a script's name, or else the job with its operands. Null for a script read from standard input. */
function exactJobOf(invocation: Invocation): string | null {
  const job = jobOf(invocation);
  const operands = invocation.words.slice(1).filter((word) => !word.startsWith("-"));
  if (runsOwnCode(invocation) && /\.[a-z]+$/i.test(job)) return job;
  return runsOwnCode(invocation) && operands.length === 0 ? null : [invocation.program, ...operands].join(" ");
}

/** The invocation's folder in its project. Where the client does not say where a call starts, the root is assumed. */
function placeOf(invocation: Invocation, where: CallLocation): string | null {
  return placeInProject(invocation, where) ?? invocation.directory;
}

export function guardStops(rule: GuardRule, line: CommandLine, where: CallLocation): boolean {
  return mistakesIn(rule, line, where).length > 0;
}

/** The invocations that the rule stops. A fallback, an activated environment or a call for help is no mistake. */
export function mistakesIn(rule: GuardRule, line: CommandLine, where: CallLocation): Invocation[] {
  return line.invocations.filter(
    (invocation) =>
      !invocation.conditional &&
      !invocation.afterSetup &&
      !isProbe(invocation) &&
      makesMistake(rule, invocation, where) &&
      !mayBeRightAnyway(rule, invocation, where) &&
      !mayBeCuredFirst(rule, invocation, line) &&
      !hasFallback(invocation, line),
  );
}

/** Whether it differs from those that failed, or gets what they lacked in another way: by a flag, or by where it runs. */
function mayBeRightAnyway(rule: GuardRule, invocation: Invocation, where: CallLocation): boolean {
  const { place, places = place === undefined ? undefined : [place], jobs, despite } = rule;
  if (places && !places.includes(placeOf(invocation, where) ?? "")) return true;
  if (jobs && !jobs.includes(exactJobOf(invocation) ?? "")) return true;
  return despite !== undefined && flagsOf(invocation).some((flag) => !despite.includes(flag));
}

/** Whether a fallback follows, as in `python a.py || python3 a.py`. */
function hasFallback({ offset }: Invocation, { invocations }: CommandLine): boolean {
  const next = invocations.find((each) => each.offset > offset && !each.piped);
  return next?.conditional === true && isWorker(next);
}

/** Whether an earlier command of the line may cure the mistake or test for it, as in `chmod +x run.sh && ./run.sh`. */
function mayBeCuredFirst({ change }: GuardRule, mistake: Invocation, { source, invocations }: CommandLine): boolean {
  const earlier = invocations.filter(({ offset }) => offset < mistake.pipelineStart);
  if (change.kind === "quote") return earlier.some(({ program }) => /^(?:un)?setopt$|^set$/.test(program));
  const mayCure = (each: Invocation): boolean =>
    isWorker(each) ||
    each.words.some((word) => basename(word) === mistake.program || /^(?:-i|--in-place|-exec|-delete)/.test(word));
  return earlier.some(mayCure) || redirectsAFile(source.slice(0, mistake.pipelineStart));
}
