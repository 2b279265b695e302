import { isGuard } from "../../core/model/change.js";
import type { Occurrence } from "../../core/model/cluster.js";
import type { LedgerEntry } from "../../core/model/decision.js";
import type { Author } from "../../core/model/fix.js";
import { dayInUtc } from "../../core/model/periods.js";
import type { LessonSubject } from "../../core/model/subject.js";
import { count } from "../../core/model/text.js";
import type { Cause, Trace } from "../../fix/attest/why.js";
import { bold, COMMAND, dim, facts, green, hanging, oneLine, red, table } from "../terminal.js";
import { describeEvidence } from "./evidence.js";
import { clipped, describeOrigin, describeScope, heading, section } from "./figures.js";

const EXAMPLES = 3;

/** What `why` prints. */
export function renderTrace(trace: Trace): string[] {
  const { id, fix, cause, writer, editedFrom, evidence, decisions, others, verified } = trace;
  const measurements = evidence.map((each) => [`  ${timestamp(each.measuredAt)}`, describeEvidence(each)]);
  const decided = decisions.map((entry) => decisionRow(entry, trace));
  const alternatives = others.map((each) => [`  ${each.id}`, each.kind, each.state, describeScope(each.scope)]);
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
    ...(fix ? section("Evidence", tableOr("It has not been measured.", measurements)) : []),
    ...section("Decisions", tableOr("None yet.", decided)),
    ...section("Other fixes for this failure", table(alternatives)),
  ];
}

function tableOr(ifEmpty: string, rows: readonly string[][]): string[] {
  return rows.length > 0 ? table(rows) : [hanging("  ", dim(ifEmpty))];
}

function timestamp(isoDate: string): string {
  return oneLine(`${isoDate.slice(0, 16)}Z`);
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
  return [`  #${seq}`, timestamp(at), oneLine(event), oneLine(remarks.filter(Boolean).join("; "))];
}

function describeWriter({ writer, model, brief }: Author): string {
  if (writer === "flywheel") return "Flywheel, with no model";
  return oneLine([writer, model && `model ${model}`, brief && `brief ${brief}`].filter(Boolean).join(", "));
}

/** The problem that a fix answers, with its newest few failures. */
export function renderCause(
  { cluster, title, calls, sessions, firstSeen, failures, lesson, rule }: Cause,
  examples: number,
): string[] {
  const [newest] = failures;
  const headline = hanging("", heading(title, cluster));
  if (lesson) return [headline, hanging("  ", describeLesson(lesson))];
  if (rule) return [headline, `  ${count(rule.lines.length, "line")} that you wrote.`];
  if (firstSeen === null) return [headline, "  Its failures are no longer in the store."];
  if (!newest) return [headline, `  Seen ${count(calls, "time")} in ${count(sessions, "session")}.`];
  const [first, last] = [dayInUtc(firstSeen), dayInUtc(newest.startedAt)];
  const span = first === last ? `on ${first}` : `${first} to ${last}`;
  return [
    headline,
    hanging("  ", `${count(calls, "failed call")} in ${count(sessions, "session")}, ${span}`),
    ...failures.slice(0, examples).flatMap(renderFailure),
  ];
}

function describeLesson({ suite, simulated }: LessonSubject): string {
  const origin = `A lesson from failed checks of the suite ${oneLine(suite)}.`;
  return simulated ? `${origin} The agent was simulated, so its test is no evidence.` : origin;
}

function renderFailure(occurrence: Occurrence): string[] {
  const { tool, input, failure, recoveredBy } = occurrence;
  return [
    hanging("  ", dim(describeOrigin(occurrence))),
    hanging(red("    failed  "), clipped(input ?? tool)),
    hanging(" ".repeat(12), dim(clipped(failure.message) || "(no output)")),
    ...(recoveredBy ? [hanging(green("    worked  "), clipped(recoveredBy.input ?? recoveredBy.tool))] : []),
  ];
}
