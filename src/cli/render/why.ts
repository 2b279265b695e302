import { isGuard } from "../../core/model/change.js";
import type { LedgerEntry } from "../../core/model/decision.js";
import type { Author, Scope } from "../../core/model/fix.js";
import type { Trace } from "../../fix/attest/why.js";
import { bold, COMMAND, dim, facts, hanging, oneLine, red, table } from "../terminal.js";
import { renderCause } from "./cause.js";
import { describeEvidence } from "./fix.js";

const EXAMPLES = 3;

export function renderTrace(trace: Trace): string[] {
  const { id, fix, cause, writer, editedFrom, evidence, decisions, others, verified } = trace;
  return [
    ...(verified
      ? []
      : [red(`The ledger does not verify: run \`${COMMAND} ledger verify\` before you trust this.`), ""]),
    `${bold(oneLine(id))}  ${fix ? `${fix.kind}, ${fix.state}` : "forgotten: only its decisions are left"}`,
    ...facts([
      ["advice", fix && oneLine(fix.advice)],
      ["scope", fix && describeScope(fix.scope)],
      ["file", fix && !isGuard(fix) && fix.edit ? oneLine(fix.edit.path) : null],
      ["writer", writer && describeWriter(writer)],
      ...editedFrom.map((each): [string, string] => ["edited from", `${each.id}, by ${describeWriter(each.writer)}`]),
      ["rejected", fix?.rejection ? oneLine(fix.rejection) : null],
    ]),
    ...(cause ? ["", ...renderCause(cause, EXAMPLES)] : []),
    ...(fix
      ? section(
          "Evidence",
          table(evidence.map((each) => [`  ${minute(each.measuredAt)}`, describeEvidence(each)])),
          "It has not been measured.",
        )
      : []),
    ...section("Decisions", table(decisions.map((entry) => decisionRow(entry, trace))), "None yet."),
    ...(others.length > 0
      ? section(
          "Other fixes for this failure",
          table(others.map((each) => [`  ${each.id}`, each.kind, each.state, describeScope(each.scope)])),
          "",
        )
      : []),
  ];
}

function section(title: string, lines: readonly string[], ifEmpty: string): string[] {
  return ["", bold(title), ...(lines.length > 0 ? lines : [hanging("  ", dim(ifEmpty))])];
}

function decisionRow(entry: LedgerEntry, { id, decisions }: Trace): string[] {
  const { seq, at, event, subject, approver, evidence, gate, revokes } = entry;
  const revoked = decisions.find(({ hash }) => hash === revokes);
  const latest = evidence.at(-1);
  const remarks = [
    `by ${approver}`,
    subject !== id && `of ${subject}`,
    revoked && `revokes #${revoked.seq}`,
    latest && `${latest.method} ${latest.verdict}`,
    gate && gate.objections.length > 0 && `the gate raised ${gate.objections.join(", ")}`,
  ];
  return [`  #${seq}`, minute(at), oneLine(event), oneLine(remarks.filter(Boolean).join("; "))];
}

function describeWriter({ writer, model, brief }: Author): string {
  if (writer === "flywheel") return "Flywheel, with no model";
  return oneLine([writer, model && `model ${model}`, brief && `brief ${brief}`].filter(Boolean).join(", "));
}

function describeScope(scope: Scope): string {
  return scope.kind === "machine" ? "every project on this machine" : oneLine(scope.root);
}

function minute(isoDate: string): string {
  return oneLine(`${isoDate.slice(0, 16)}Z`);
}
