import { groupBy } from "../../core/model/collections.js";
import { type Evidence, type Method, type ReplayRun, speaksAgainst, type Verdict } from "../../core/model/evidence.js";
import { dim, green, hanging, oneLine, red, yellow } from "../terminal.js";
import { clipped } from "./figures.js";

const HIDDEN_SECRETS =
  "The sandbox hides your secrets, `.env` among them. A command that needs them fails there whatever the fix.";
const CAVEATS: Partial<Record<`${Method} ${Verdict}`, string>> = {
  "advice confirmed": "This shows that the note is true, not that the agent will follow it.",
  "advice refuted": HIDDEN_SECRETS,
  "replay confirmed": "A replay is only as strict as the witness. Read the fix before you approve it.",
  "replay not_reproduced": HIDDEN_SECRETS,
};

export function describeEvidence({ method, verdict, detail }: Evidence): string {
  const paint = verdict === "confirmed" || verdict === "helped" ? green : speaksAgainst(verdict) ? red : yellow;
  return `${method} ${paint(verdict)}. ${oneLine(detail)}`;
}

export function renderEvidence(evidence: Evidence): string[] {
  const runs = foldRepeats(evidence.runs).flatMap(({ run: { form, command, exitCode, output }, times }) => [
    hanging(
      dim(`  ${form.padEnd(8)} `),
      `${clipped(command)}  ${dim(`exit ${exitCode}${times > 1 ? `, ${times} times` : ""}`)}`,
    ),
    ...(output.trim() ? [hanging(" ".repeat(11), dim(clipped(output, 160)))] : []),
  ]);
  const caveat = CAVEATS[`${evidence.method} ${evidence.verdict}`];
  return [hanging("", describeEvidence(evidence)), ...runs, ...(caveat ? [hanging("", dim(caveat))] : [])];
}

function foldRepeats(runs: readonly ReplayRun[]): { run: ReplayRun; times: number }[] {
  const alike = groupBy(runs, ({ form, command, exitCode }) => JSON.stringify([form, command, exitCode]));
  return [...alike.values()].map((group) => ({ run: group[0], times: group.length }));
}
