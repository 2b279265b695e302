import {
  changesEnvironment,
  editorOf,
  editsInstructions,
  isGuard,
  replacesInstructions,
  setupOf,
} from "../../core/model/change.js";
import type { Correction } from "../../core/model/correction.js";
import { approval, block, type GateDecision, type Objection } from "../../core/model/decision.js";
import type { Evidence } from "../../core/model/evidence.js";
import type { Fix } from "../../core/model/fix.js";
import { relativeWithin } from "../../core/model/paths.js";
import type { Policy } from "../../core/model/policy.js";
import type { FixSubject } from "../../core/model/subject.js";
import { count } from "../../core/model/text.js";
import { editorFor, isBlock } from "../../core/text-edit/editor.js";
import { checkCorrection, checkRecovery, wordsAddedBy } from "./correction.js";
import { checkReplacement } from "./environment.js";
import { checkEvidence, checkQuoting } from "./evidence.js";
import { checkInstructionEdit } from "./instructions.js";
import { folded, isInstructionFile } from "./paths.js";
import type { ProtectedChecks } from "./protected-checks.js";
import { checkSetup } from "./setup.js";
import { checkFile, checkSize, objectionToPath, type ProtectedPlaces, type Target } from "./target.js";
import { roleOf } from "./tests.js";
import { checkMarkup, checkRisk, checkText } from "./text.js";

/** Everything that the gate needs to know, gathered beforehand because the gate does no I/O. */
export interface Submission {
  readonly fix: Fix;
  readonly subject: FixSubject;
  /** What its kind's own check has against it. */
  readonly ownObjections: readonly Objection[];
  readonly policy: Policy;
  readonly protectedPlaces: ProtectedPlaces;
  /** Null for a guard, which goes into Flywheel's own folder, and for a set-up command. */
  readonly target: Target | null;
  readonly protectedChecks: ProtectedChecks;
  /** Oldest first. */
  readonly evidence: readonly Evidence[];
  /** How many sessions in the fix's scope met the failure. */
  readonly sessions: number;
  /** What those failures printed. */
  readonly outputs: readonly string[];
  /** How many recorded calls did their job in the very form that the fix warns against, counted just now. */
  readonly workingCalls: number;
  /** Its change to the command is of a kind that is known to keep the meaning. */
  readonly keepsMeaning: boolean;
  /** The change that those sessions agree on, if they do. */
  readonly recovery: Correction | null;
  readonly isProjectHere: boolean;
  /** A fix for the same cluster was applied once, and a person took it back. */
  readonly wasUndone: boolean;
  /** The id of a fix that a person rejected, and that does just what this one does. It may be this one. */
  readonly rejectedAs: string | null;
  /** Null unless another fix has taken its place. That one may have been forgotten since. */
  readonly superseded: { readonly by: string | null } | null;
}

/** The one policy on every path that writes a fix. */
export function decide(submission: Submission): GateDecision {
  const { fix, evidence, outputs, keepsMeaning } = submission;
  const objections = [
    ...checkProject(submission),
    ...submission.ownObjections,
    ...checkWrite(submission),
    ...checkCorrection(fix, keepsMeaning),
    ...checkRecovery(fix, submission.recovery),
    ...checkWords(submission),
    ...checkEvidence(fix, evidence),
    ...checkQuoting(fix, wordsShownBy(fix), outputs),
    ...checkSubject(submission),
    ...checkHistory(submission),
    ...checkAlwaysAsked(submission),
  ];
  const blocks = objections.filter(({ ruling }) => ruling === "block");
  if (blocks.length > 0) return { ruling: "block", objections: blocks };
  return { ruling: objections.length > 0 ? "needs_approval" : "allow", objections };
}

function* checkProject({ fix, isProjectHere }: Submission): Iterable<Objection> {
  if (isProjectHere || fix.scope.kind === "machine") return;
  const objection = isGuard(fix) ? approval : block;
  yield objection("project_absent", `The project ${fix.scope.root} is not on this machine.`);
}

function* checkWrite({ fix, target, protectedChecks, protectedPlaces, policy }: Submission): Iterable<Objection> {
  if (isGuard(fix)) return;
  const root = fix.scope.kind === "project" ? fix.scope.root : (fix.criterion.witnesses[0]?.project ?? "/");
  if (fix.edit === null) {
    yield* checkSetup(fix.setup, root, protectedChecks, protectedPlaces, policy);
    return;
  }
  const { path } = fix.edit;
  if (target === null) throw new Error(`The gate was not shown ${path}.`);
  // Of a file that is closed to the fix, the gate says nothing more: its reasons are shown to the next writer.
  const refusal =
    objectionToPath(fix, path, target, protectedPlaces, policy) ??
    (changesEnvironment(fix) ? null : objectionToTestData(root, target, protectedChecks, protectedPlaces)) ??
    (target.obstacle ? block("not_a_file", `${path} cannot be written: ${target.obstacle}.`) : null) ??
    (target.content?.includes(0) ? block("not_text", `${path} is not UTF-8 text. Save it as UTF-8.`) : null);
  if (refusal) {
    yield refusal;
    return;
  }
  yield* checkSize(editorFor(fix.edit), policy);
  if (editsInstructions(fix)) yield* checkInstructionEdit(fix, target, policy);
  else yield* checkReplacement(fix.edit, root, target, protectedChecks);
  yield* checkFile(path, target);
}

/** Keeps advice out of the tests' files: a test's expected output can be Markdown too. */
function objectionToTestData(
  root: string,
  { path, allowedFolders }: Target,
  protectedChecks: ProtectedChecks,
  { protectedPaths }: ProtectedPlaces,
): Objection | null {
  const name = [root, ...allowedFolders].map((folder) => relativeWithin(folder, path)).find(Boolean);
  const role = name && !isInstructionFile(folded(name), protectedPaths) ? roleOf(name, path, protectedChecks) : null;
  return role ? block("edits_judge", `${path} is ${role}. A fix may not change what judges it.`) : null;
}

function* checkWords({ fix, keepsMeaning }: Submission): Iterable<Objection> {
  // Harmless advice could come with a rule that is not.
  const rule = fix.correction ? wordsAddedBy(fix.correction) : "";
  const { action, added = setupOf(fix) ?? "", removed = "" } = editorOf(fix) ?? {};
  yield* checkText([fix.advice, rule, added, removed]);
  if (changesEnvironment(fix)) {
    const kept = new Set(removed.split("\n"));
    const newLines = added.split("\n").filter((line) => !kept.has(line));
    yield* checkRisk(newLines.join("\n"));
    return;
  }
  // These words are our own: stock advice, and the wording of a change that is known to be harmless.
  const isReviewed = fix.source === "stock" || (fix.source === "recoveries" && keepsMeaning);
  if (!isReviewed || replacesInstructions(fix)) yield* checkRisk(`${wordsShownBy(fix)}\n${rule}`);
  // A block's first and last lines are our markers.
  if (editsInstructions(fix)) yield* checkMarkup(action === "insert" ? fix.edit.lines.slice(1, -1).join("\n") : added);
}

/** The words that a fix puts before an agent. What stands before the advice on its line is the project's path. */
function wordsShownBy(fix: Fix): string {
  if (!editsInstructions(fix)) return fix.advice;
  const { advice, edit } = fix;
  const lines = isBlock(edit)
    ? [advice, ...edit.lines.slice(1, -1).filter((line) => !line.endsWith(advice))]
    : edit.lines;
  return lines.join("\n");
}

/** Checks what the fix answers. A lesson needs nothing here: its trial is judged with the other evidence. */
function* checkSubject({ subject, sessions, policy }: Submission): Iterable<Objection> {
  if (subject.kind === "rule")
    yield approval("about_your_rule", "It is about a rule of yours, which no proof can judge.");
  if (subject.kind === "cluster" && sessions < policy.minSessions)
    yield approval("rarely_seen", `The failure was seen in only ${count(sessions, "session")}.`);
}

function* checkHistory({ fix, workingCalls, wasUndone, rejectedAs, superseded }: Submission): Iterable<Objection> {
  if (rejectedAs) yield block("rejected", `You rejected this fix, as ${rejectedAs}.`);
  if (superseded)
    yield block(
      "superseded",
      `It is superseded by ${superseded.by ?? "a newer fix"}. To have it after all, run \`flywheel review ${fix.id} --reopen\`.`,
    );
  yield* checkWorkingCalls(fix, workingCalls);
  if (wasUndone) yield approval("undone_before", "A fix for this failure was undone before.");
}

export function* checkWorkingCalls(fix: Fix, workingCalls: number): Iterable<Objection> {
  if (workingCalls === 0) return;
  const calls = count(workingCalls, "call");
  yield isGuard(fix)
    ? block("stops_working_calls", `It would have stopped ${calls} that worked.`)
    : approval("form_also_works", `The form that it warns against worked in ${calls}.`);
}

function* checkAlwaysAsked({ fix, policy }: Submission): Iterable<Objection> {
  if (replacesInstructions(fix)) yield approval("changes_instructions", "It changes lines that you wrote.");
  if (changesEnvironment(fix))
    yield approval(
      "changes_environment",
      fix.edit ? "It changes a file of the project." : "It is a command for you to run.",
    );
  // A proof tests a command, never the words beside it, and a tool's output may have dictated both.
  if (fix.source === "model") yield approval("model_written", "A model wrote it.");
  if (policy.alwaysAsk) yield approval("always_ask", "Your settings ask for approval of every fix.");
}
