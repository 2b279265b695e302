import { basename } from "pathe";
import { sameWords } from "../../core/model/collections.js";
import type { Change, Correction } from "../../core/model/correction.js";
import type { Criterion, Witness } from "../../core/model/criterion.js";
import { isMissingProgram, type Signature } from "../../core/model/signature.js";
import { isPlainWord } from "../../core/model/text.js";
import { correctCommandLine, flagsOf, placeInProject } from "../../core/shell/correct.js";
import type { Invocation } from "../../core/shell/invocation.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import { isScaffolding, jobOf } from "../../core/shell/programs.js";
import { type Attempt, compareAttempts } from "../../diagnose/label/compare.js";
import { culpritOf } from "./post-conditions.js";

/** The fields of a draft that advises another form of the recorded command, as a writer's brief describes them. */
export const COMMAND_FORM = {
  advice: "One or two sentences on one line, that tell the agent what to do",
  command: "`data.witness.command`, changed as the advice says and no further",
};

/** Tells a writer which commands `correctionTo` accepts. Null if there is no witness to start from. */
export function describeAllowedChanges({ witnesses: [witness] }: Criterion): string | null {
  if (!witness) return null;
  return `"command" must be \`${witness.command}\` with one change: other leading words, a wrapper dropped, a flag, a variable, a script sourced first, or another directory.`;
}

/** The newest witness with the correction made. */
export function advisedForm(correction: Correction, { witnesses: [witness] }: Criterion): string | null {
  return witness ? correctCommandLine(correction, parseCommandLine(witness.command), witness) : null;
}

/** The rule that turns the newest witness into `command`, or null if no rule does. Only the rule is kept and run. */
export function correctionTo(command: string, { witnesses: [witness], signature }: Criterion): Correction | null {
  const culprit = witness && culpritOf(witness);
  if (!witness || !culprit) return null;
  const attempt = (invocation: Invocation): Attempt => ({
    invocation,
    place: () => placeInProject(invocation, witness),
  });
  const corrections = parseCommandLine(command).invocations.flatMap((later) => {
    const change = compareAttempts(attempt(culprit), attempt(later), signature)?.change;
    return change ? [ruleFor(change, attempt(culprit), signature)] : [];
  });
  return corrections.find((each) => each.command.every(isPlainWord) && accountsFor(each, command, witness)) ?? null;
}

/** The narrowest rule for a change. One example holds only for its own job, unless the program is missing for every job. */
function ruleFor(change: Change, { invocation, place }: Attempt, signature: Signature): Correction {
  if (change.kind === "unwrap") return { command: [change.wrapper], change };
  const { words } = invocation;
  if (change.kind === "quote") return { command: words.slice(0, 1), change };
  const lastOfJob = jobOf(invocation).split(" ").at(-1);
  const job = words.slice(0, words.findIndex((word) => basename(word) === lastOfJob) + 1 || 1);
  const command = isMissingProgram(signature, words[0]) ? words.slice(0, 1) : job;
  if (change.kind === "prefix") {
    const leading = change.to.at(-1) === "run" ? job : command;
    return { command: leading.length > change.from.length ? leading : change.from, change };
  }
  const despite = flagsOf(invocation).filter(isPlainWord).sort();
  if (change.kind === "directory") return { command, change, despite };
  const folder = place();
  const where = folder === null ? {} : { place: folder };
  if (change.kind !== "flags") return { command, change, ...where };
  return change.drop.length > 0 ? { command: job, change } : { command, change, despite, ...where };
}

/** Whether the rule explains all of `command`. Otherwise a proof of the rule would pass for a proof of the command. */
function accountsFor(correction: Correction, command: string, witness: Witness): boolean {
  const jobsIn = (line: string): string[] =>
    parseCommandLine(line).invocations.flatMap((each) => (isScaffolding(each) ? [] : JSON.stringify(each.words)));
  const corrected = correctCommandLine(correction, parseCommandLine(witness.command), witness);
  return corrected !== witness.command && sameWords(jobsIn(corrected), jobsIn(command));
}
