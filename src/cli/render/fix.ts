import type { Plan } from "../../apply/plan.js";
import type { GateDecision } from "../../model/decision.js";
import type { Evidence } from "../../model/evidence.js";
import type { StoredFix } from "../../model/fix.js";
import { clipEnd } from "../../model/text.js";
import { bold, dim, facts, green, hanging, nextSteps, oneLine, plain, red, table, yellow } from "../terminal.js";
import { day } from "./figures.js";

const RULINGS = { allow: green("allowed"), needs_approval: yellow("needs your approval"), block: red("blocked") };

export function renderPlan({ fix, target, diff, evidence, gate }: Plan): string[] {
  const isLanded = fix.state === "applied";
  const scope = fix.scope.kind === "machine" ? "every project on this machine" : oneLine(fix.scope.root);
  const latest = evidence.at(-1);
  return [
    `${bold(fix.id)}  ${fix.kind} for ${fix.cluster}, ${fix.state}`,
    ...facts([
      ["advice", oneLine(fix.advice)],
      ["source", fix.source === "stock" ? "stock advice, unproven" : "derived from what worked"],
      ["scope", scope],
      ["file", oneLine(target)],
      ["evidence", latest ? describeEvidence(latest) : null],
      ["gate", isLanded ? null : describeGate(gate)],
    ]),
    ...(diff && fix.kind === "note" && !isLanded ? ["", ...renderDiff(diff)] : []),
  ];
}

export function renderPlanSteps({ fix, evidence, gate }: Plan): string[] {
  if (fix.state === "applied") return nextSteps([[`undo ${fix.id}`, "take it back out"]]);
  if (gate.ruling === "block") {
    const canBeGuard = fix.kind === "note" && fix.correction !== null;
    return nextSteps(
      canBeGuard ? [[`propose --cluster ${fix.cluster} --kind guard`, "a guard needs no file of yours"]] : [],
    );
  }
  if (evidence.length === 0 && fix.correction !== null) {
    return nextSteps([
      [`measure ${fix.id}`, fix.kind === "note" ? "replay both forms in the sandbox" : "backtest it on your history"],
    ]);
  }
  return nextSteps([
    gate.ruling === "allow" ? [`apply ${fix.id}`, "land it"] : [`apply ${fix.id} --yes`, "approve and land it"],
  ]);
}

export function describeGate({ ruling, objections }: GateDecision): string {
  return [
    RULINGS[ruling] + (objections.length > 0 ? "." : ""),
    ...objections.map(({ message }) => oneLine(message)),
  ].join(" ");
}

export function describeEvidence({ method, verdict, detail }: Evidence): string {
  const paint = verdict === "confirmed" ? green : verdict === "refuted" ? red : yellow;
  return `${method} ${paint(verdict)}. ${oneLine(detail)}`;
}

export function renderEvidence(evidence: Evidence): string[] {
  const runs = evidence.runs.flatMap(({ form, command, exitCode, output }) => [
    hanging(dim(`  ${form.padEnd(8)} `), `${clipEnd(oneLine(command), 240)}  ${dim(`exit ${exitCode}`)}`),
    ...(output.trim() ? [hanging(" ".repeat(11), dim(clipEnd(oneLine(output), 160)))] : []),
  ]);
  const isTrueAdvice = evidence.method === "advice" && evidence.verdict === "confirmed";
  const caveat = isTrueAdvice ? [dim("This shows that the note is true, not that the agent will follow it.")] : [];
  return [hanging("", describeEvidence(evidence)), ...runs, ...caveat];
}

export function renderDiff(diff: string): string[] {
  const paints = new Map([
    ["+", green],
    ["-", red],
    ["@", dim],
  ]);
  return plain(diff.trimEnd())
    .split("\n")
    .map((line) => (paints.get(line[0] ?? "") ?? String)(line));
}

export function renderFixTable(fixes: readonly StoredFix[]): string[] {
  if (fixes.length === 0) return ["No fixes.", ...nextSteps([["loop", "propose and test some"]])];
  const header = ["ID", "KIND", "STATE", "SINCE", "ADVICE"].map((name) => dim(name));
  return table([
    header,
    ...fixes.map(({ id, kind, state, changedAt, advice }) => [id, kind, state, day(changedAt), oneLine(advice)]),
  ]);
}
