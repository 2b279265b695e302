import { type Change, type Correction, errorExplains, nameOf } from "../model/correction.js";
import type { Objection } from "../model/decision.js";
import { type Evidence, latestEffect, latestProof, speaksAgainst } from "../model/evidence.js";
import type { Criterion, Fix } from "../model/fix.js";
import { inWords } from "./budget.js";
import { approval } from "./objections.js";

/** So many words in a row are a quotation, and no coincidence. */
const QUOTED_WORDS = 6;

/** Whether the evidence, oldest first, vouches for all that the fix says. `outputs` are what the failures printed. */
export function* checkEvidence(
  fix: Fix,
  evidence: readonly Evidence[],
  outputs: readonly string[],
): Iterable<Objection> {
  const [proof, experiment] = [latestProof(evidence), latestEffect(evidence)];
  // An agent can do better for advice that is wrong, so a gain stands in for a proof, and never overrules one.
  const hasHelped = experiment?.verdict === "helped" && !speaksAgainst(proof?.verdict ?? null);
  const doubt = hasHelped ? null : doubtAbout(fix, proof);
  if (fix.source === "placeholder") yield approval("placeholder", "This is a placeholder, and fixes nothing.");
  else if (doubt) yield doubt;
  else if (fix.correction) yield* checkChange(fix, fix.correction, outputs);

  // A gain with one agent does not take back the harm done to another.
  const harm = evidence.findLast(({ verdict }) => verdict === "harmed");
  const nameOfTrial = ({ method }: Evidence): string => (method === "field" ? "field trial" : "trial");
  if (harm) yield approval("harmed", `In a ${nameOfTrial(harm)}, the agent did worse with it.`);
  if (experiment?.verdict === "no_effect")
    yield approval("no_effect", `In a ${nameOfTrial(experiment)}, it made no difference.`);
  if (fix.source === "model" && quotes(fix.kind === "skill" ? fix.edit.lines.join("\n") : fix.advice, outputs))
    yield approval("quotes_output", "It repeats a tool's output, which anyone can write.");
}

function doubtAbout(fix: Fix, proof: Evidence | undefined): Objection | null {
  if (fix.correction === null && fix.kind !== "environment") {
    const what = fix.source === "stock" ? "This is stock advice" : "It has no advised command to test";
    return approval("unproven", `${what}, and ${fix.source === "stock" ? "" : "is "}unproven.`);
  }
  if (proof?.verdict === "confirmed") return null;
  return approval(
    "unconfirmed",
    proof ? `Its ${proof.method} proof came out as ${proof.verdict}.` : "It has not been measured.",
  );
}

function* checkChange(fix: Fix, { change }: Correction, outputs: readonly string[]): Iterable<Objection> {
  if (isCalledFor(change, fix.criterion, outputs)) return;
  // `make -n` and `git commit -n` succeed too, by doing less, and no list of such flags could be complete. A model may
  // also name any other program that succeeds, where a derived change is one that several sessions went on with.
  const mayDoLess = change.kind === "flags" || change.kind === "variables" || fix.source === "model";
  if (fix.kind === "guard")
    yield approval(
      "advice_untested",
      "A backtest does not test the advice, and the error does not call for this change.",
    );
  else if (mayDoLess)
    yield approval(
      "may_do_less",
      "The error does not call for this change. Check that the command still does its whole job.",
    );
}

/** The error blames what the change replaces, or names each long flag or variable that it adds. */
function isCalledFor(
  change: Change,
  { signature, class: failureClass }: Criterion,
  outputs: readonly string[],
): boolean {
  const names = namesAddedBy(change);
  const isNamed = (name: string): boolean =>
    name.length > 2 && outputs.some((output) => wordsOutsideHelp(output).includes(name));
  return errorExplains(change, signature, failureClass) || (names.length > 0 && names.every(isNamed));
}

function namesAddedBy(change: Change): string[] {
  if (change.kind === "flags") return change.add.filter((word) => word.startsWith("-")).map(nameOf);
  return change.kind === "variables" ? change.assignments.map(nameOf) : [];
}

/** Help lists every flag and asks for none: in a synopsis's square brackets, and in a table of options. */
function wordsOutsideHelp(output: string): string[] {
  const lines = output.split("\n").filter((line) => !/^\s*-[\w-].{0,80}\S(?: {2}|\t)\s*\S/.test(line));
  let depth = 0;
  return (lines.join("\n").match(/[\w-]+|[[\]]/g) ?? []).filter((word) => {
    if (word === "[") depth++;
    else if (word === "]") depth = Math.max(depth - 1, 0);
    return depth === 0;
  });
}

function quotes(text: string, outputs: readonly string[]): boolean {
  const runsIn = (each: string): string[] => {
    const words = inWords(each).trim().split(" ");
    return words.slice(QUOTED_WORDS - 1).map((_word, at) => words.slice(at, at + QUOTED_WORDS).join(" "));
  };
  const runs = new Set(runsIn(text));
  return [...new Set(outputs)].some((output) => runsIn(output).some((run) => runs.has(run)));
}
