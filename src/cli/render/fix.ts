import { basename } from "node:path";
import { changesEnvironment, editsInstructions, isGuard, setupOf } from "../../core/model/change.js";
import type { GateDecision, Objection } from "../../core/model/decision.js";
import { isExperiment, speaksAgainst } from "../../core/model/evidence.js";
import type { Fix, StoredFix } from "../../core/model/fix.js";
import { isOnlySimulated } from "../../core/model/learning.js";
import { standingOf } from "../../core/model/standing.js";
import { describeCorrection } from "../../diagnose/cluster/workaround.js";
import type { Plan } from "../../fix/apply/plan.js";
import { kindOf } from "../../fix/kinds/list.js";
import {
  bold,
  dim,
  facts,
  green,
  hanging,
  type NextStep,
  nextSteps,
  oneLine,
  plain,
  red,
  table,
  yellow,
} from "../terminal.js";
import { describeEvidence } from "./evidence.js";
import { describeScope } from "./figures.js";

const RULINGS = { allow: green("allowed"), needs_approval: yellow("needs your approval"), block: red("blocked") };

export function renderPlan({ fix, target, diff, evidence, gate, isMissing, unapproved, notices }: Plan): string[] {
  const setup = setupOf(fix);
  const isLanded = fix.state === "applied" && !isMissing;
  const { proof, experiment = evidence.findLast(isExperiment) } = standingOf(fix, evidence);
  return [
    `${bold(fix.id)}  ${fix.kind} for ${fix.cluster}, ${fix.state}${isMissing ? ", but no longer in its file" : ""}`,
    ...facts([
      ["advice", oneLine(fix.advice)],
      ["rule", fix.author && fix.correction ? oneLine(describeCorrection(fix.correction)) : null],
      ["source", describeSource(fix)],
      [
        "notice",
        isOnlySimulated(fix)
          ? yellow("It was learnt on a simulated agent, which says nothing about a real one.")
          : null,
      ],
      ["scope", describeScope(fix.scope)],
      [setup === null ? "file" : "folder", oneLine(target)],
      ["evidence", proof ? describeEvidence(proof) : null],
      ["effect", experiment ? describeEvidence(experiment) : null],
      ["gate", isLanded ? null : describeGate(gate)],
      ["unapproved", unapproved.length > 0 ? describeUnapproved(unapproved) : null],
      ["reason", fix.rejection ? oneLine(fix.rejection) : null],
      ...notices.map((text) => ["notice", oneLine(text)] as const),
    ]),
    ...(isLanded ? [] : renderChange(fix, diff)),
    ...(setup === null ? [] : ["", `  ${plain(setup)}`]),
  ];
}

export function renderPlanSteps(plan: Plan): string[] {
  const { fix, evidence, gate, isMissing, isLeftBehind, unapproved, hasFailedCalls } = plan;
  if (unapproved.length > 0 && !isMissing) return nextSteps(...stepsForUnapproved(fix.id, unapproved));
  if ((fix.state === "applied" && !isMissing) || isLeftBehind) return nextSteps([`undo ${fix.id}`, "take it back out"]);
  if (fix.state === "rejected") return nextSteps([`review ${fix.id} --reopen`, "take the rejection back"]);
  if (fix.state === "superseded") return nextSteps(["review", "see the fixes that wait"]);
  if (gate.ruling === "block") {
    const canBeGuard = editsInstructions(fix) && fix.correction !== null;
    return nextSteps(canBeGuard && [`propose --cluster ${fix.cluster} --kind guard`, "a guard needs no file of yours"]);
  }
  if (isContradicted(fix)) return nextSteps([`show ${fix.cluster}`, "see what the agent did"]);
  const proof = describeProof(fix);
  if (proof && !standingOf(fix, evidence).proof && fix.effect !== "helped")
    return nextSteps([`measure ${fix.id}`, proof]);
  const isUnproven = gate.objections.some(({ code }) => code === "unproven") || fix.verdict === "not_replayable";
  const isUntried = isUnproven && kindOf(fix).trial !== null && fix.effect === null;
  const trialRun = `trial-run ${fix.id} --agent claude --dry-run`;
  return nextSteps(
    isUntried && hasFailedCalls && [trialRun, "see what it would take to try it on your own tasks"],
    isUntried && [`field start ${fix.id}`, "try it on half of your sessions, for no extra runs"],
    gate.ruling === "allow" ? [`apply ${fix.id}`, "land it"] : [`apply ${fix.id} --yes`, "approve and land it"],
  );
}

/** What `measure` would do. Null for advice with no command to test. */
function describeProof(fix: Fix): string | null {
  if (changesEnvironment(fix)) return "replay the failure with and without it, in the sandbox";
  return isGuard(fix) ? "backtest it on your history" : fix.correction && "replay both forms in the sandbox";
}

/** For where the gate's decision is not otherwise shown. */
export function renderBlock({ fix, gate }: Plan): string[] {
  if (gate.ruling !== "block" || fix.state === "applied") return [];
  return ["", hanging("", `It cannot land, whoever approves: it is ${describeGate(gate)}`)];
}

export function isContradicted({ verdict, effect }: StoredFix): boolean {
  return speaksAgainst(verdict) || speaksAgainst(effect);
}

export function describeGate({ ruling, objections }: GateDecision): string {
  return [
    RULINGS[ruling] + (objections.length > 0 ? "." : ""),
    ...objections.map(({ message }) => oneLine(message)),
  ].join(" ");
}

export function describeUnapproved(objections: readonly Objection[]): string {
  const reasons = objections.map(({ message }) => oneLine(message));
  return [yellow("It landed without you, and would not now."), ...reasons].join(" ");
}

export function stepsForUnapproved(fix: string, objections: readonly Objection[]): NextStep[] {
  const undo: NextStep = [`undo ${fix}`, "take it out"];
  return objections.some(({ ruling }) => ruling === "block") ? [undo] : [undo, [`apply ${fix} --yes`, "or keep it"]];
}

function describeSource({ source, author, replaces, effect }: StoredFix): string {
  if (source === "stock") return effect === "helped" ? "general advice" : "general advice, unproven";
  if (source === "placeholder") return "a placeholder, which fixes nothing";
  if (source === "person") return replaces ? `your edit of ${replaces}` : "written by you";
  if (!author) return "derived from what worked";
  return oneLine(`written by ${author.writer}${author.model ? ` (${author.model})` : ""}`);
}

/** The command has a line to itself, unwrapped and with its spaces, so that it can be copied. */
export function renderSetup(command: string, folder: string): string[] {
  return [`Run this yourself, in ${oneLine(folder)}:`, "", `  ${plain(command)}`, ""];
}

/** The diff of a file of the user's, after a blank line. A guard's file is ours, and says no more than its rule. */
export function renderChange(fix: Fix, diff: string | null): string[] {
  return diff && !isGuard(fix) ? ["", ...renderDiff(diff)] : [];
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
  if (fixes.length === 0) return ["No fixes.", ...nextSteps(["loop", "propose and test some"])];
  const header = ["ID", "KIND", "STATE", "EVIDENCE", "SCOPE", "ADVICE"].map(dim);
  const rows = fixes.map((fix) => {
    const { id, kind, state, verdict, effect, scope, advice } = fix;
    const evidence = [isOnlySimulated(fix) && "only simulated", verdict, effect].filter(Boolean).join(", ") || "none";
    return [
      id,
      kind,
      state,
      evidence,
      scope.kind === "machine" ? "machine" : oneLine(basename(scope.root)),
      oneLine(advice),
    ];
  });
  return table([header, ...rows]);
}
