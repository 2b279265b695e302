import { changesEnvironment } from "../../core/model/change.js";
import { approval, type Objection } from "../../core/model/decision.js";
import { type Evidence, speaksAgainst } from "../../core/model/evidence.js";
import type { Fix } from "../../core/model/fix.js";
import { standingOf } from "../../core/model/standing.js";
import { inWords } from "./budget.js";

/** So many words in a row are a quotation, and no coincidence. */
const QUOTED_WORDS = 6;

/** Whether the evidence, oldest first, vouches for all that the fix says. */
export function* checkEvidence(fix: Fix, evidence: readonly Evidence[]): Iterable<Objection> {
  const { proof, experiment } = standingOf(fix, evidence);
  // An agent can do better for advice that is wrong, so a gain stands in for a proof, and never overrules one.
  const hasHelped = experiment?.verdict === "helped" && !speaksAgainst(proof?.verdict ?? null);
  const doubt = hasHelped ? null : doubtAbout(fix, proof);
  if (fix.source === "placeholder") yield approval("placeholder", "This is a placeholder, and fixes nothing.");
  else if (doubt) yield doubt;

  // A gain with one agent does not take back the harm done to another.
  const harm = evidence.findLast(({ verdict }) => verdict === "harmed");
  const nameOfTrial = ({ method }: Evidence): string => (method === "field" ? "field trial" : "trial");
  if (harm) yield approval("harmed", `In a ${nameOfTrial(harm)}, the agent did worse with it.`);
  if (experiment?.verdict === "no_effect")
    yield approval("no_effect", `In a ${nameOfTrial(experiment)}, it made no difference.`);
}

/** `outputs` are what the failures printed. */
export function* checkQuoting({ source }: Fix, wording: string, outputs: readonly string[]): Iterable<Objection> {
  if (source === "model" && quotes(wording, outputs))
    yield approval("quotes_output", "It repeats a tool's output, which anyone can write.");
}

function doubtAbout(fix: Fix, proof: Evidence | undefined): Objection | null {
  if (fix.correction === null && !changesEnvironment(fix)) {
    const what = fix.source === "stock" ? "This is general advice" : "It has no advised command to test";
    return approval("unproven", `${what}, and ${fix.source === "stock" ? "" : "is "}unproven.`);
  }
  if (proof?.verdict === "confirmed") return null;
  return approval(
    "unconfirmed",
    proof ? `Its ${proof.method} proof came out as ${proof.verdict}.` : "It has not been measured.",
  );
}

function quotes(text: string, outputs: readonly string[]): boolean {
  const runsIn = (each: string): string[] => {
    const words = inWords(each).trim().split(" ");
    return words.slice(QUOTED_WORDS - 1).map((_word, at) => words.slice(at, at + QUOTED_WORDS).join(" "));
  };
  const runs = new Set(runsIn(text));
  return [...new Set(outputs)].some((output) => runsIn(output).some((run) => runs.has(run)));
}
