import { type Change, errorExplains, nameOf } from "../model/correction.js";
import type { GateDecision, Objection } from "../model/decision.js";
import type { Evidence } from "../model/evidence.js";
import type { Criterion, Fix } from "../model/fix.js";
import { count } from "../model/text.js";
import { redact } from "../redact/redact.js";
import { checkEdit, type Target } from "./edit.js";
import { approval, block } from "./objections.js";

/** Fewer sessions than this could be one bad afternoon. */
export const MIN_SESSIONS_FOR_AUTO = 3;

/** Advice like this may well have "worked next", but it gives something up. */
const RISKY = [
  /\b\w+:\/\/|\b(?:sudo|doas|curl|wget|npx|bunx|uvx|dlx)\b/,
  /[ `](?:-f|-D|-k|-rf|--hard|--insecure|--no-(?:verify|sandbox|check)\S*|--passWithNoTests)[ `]/,
  /[ `]--(?:force|skip|ignore|allow|unsafe|break-system|dangerously)[\w-]*|(?:SKIP|HUSKY|NO_VERIFY|UNAUTHORIZED)\w*=/,
];

/** Everything that the gate needs to know. It looks at nothing itself. */
export interface Submission {
  readonly fix: Fix;
  /** The file that a note edits. Null for a guard, which goes into Flywheel's own folder. */
  readonly target: Target | null;
  /** Oldest first. */
  readonly evidence: readonly Evidence[];
  /** How many sessions in the fix's scope met the failure. */
  readonly sessions: number;
  /** What those failures printed. */
  readonly outputs: readonly string[];
  /** How many recorded calls did their job in the very form that the fix warns against, counted just now. */
  readonly workingCalls: number;
  readonly isProjectHere: boolean;
  /** A fix for the same cluster was applied once, and a person took it back. */
  readonly wasUndone: boolean;
}

/** The one policy on every path that writes a fix. */
export function decide(submission: Submission): GateDecision {
  const { fix, target } = submission;
  const objections = [
    ...checkProject(submission),
    ...(fix.kind === "note" && target ? checkEdit(fix.edit, target) : []),
    ...checkAdvice(fix.advice),
    ...checkEvidence(submission),
    ...checkHistory(submission),
  ];
  const blocks = objections.filter(({ ruling }) => ruling === "block");
  if (blocks.length > 0) return { ruling: "block", objections: blocks };
  return { ruling: objections.length > 0 ? "needs_approval" : "allow", objections };
}

function* checkProject({ fix, isProjectHere }: Submission): Iterable<Objection> {
  if (isProjectHere || fix.scope.kind === "machine") return;
  const objection = fix.kind === "note" ? block : approval;
  yield objection("project_absent", `The project ${fix.scope.root} is not on this machine.`);
}

function* checkAdvice(advice: string): Iterable<Objection> {
  if (redact(advice) !== advice) yield block("secret_in_text", "The advice holds something that looks like a secret.");
  if (/[\p{Cc}\p{Cf}]/u.test(advice)) yield block("invisible_text", "The advice holds invisible characters.");
  const [risk] = RISKY.flatMap((pattern) => pattern.exec(advice) ?? []);
  if (risk)
    yield approval(
      "risky_advice",
      `The advice may download something or weaken a safeguard, with \`${risk.replace(/^[ `]|[ `]$/g, "")}\`.`,
    );
}

function* checkEvidence({ fix, evidence, outputs }: Submission): Iterable<Objection> {
  const latest = evidence.at(-1);
  if (fix.correction === null) {
    yield approval("unproven", "This is stock advice, and unproven.");
  } else if (latest?.verdict !== "confirmed") {
    yield approval(
      "unconfirmed",
      latest ? `Its ${latest.method} proof came out as ${latest.verdict}.` : "It has not been measured.",
    );
  } else if (!isCalledFor(fix.correction.change, fix.criterion, outputs)) {
    // `make -n` and `git commit -n` succeed too, by doing less, and no list of such flags could be complete.
    const mayDoLess = fix.correction.change.kind === "flags" || fix.correction.change.kind === "variables";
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
}

/** The error blames what the change replaces, or names each long flag or variable that it adds. */
function isCalledFor(
  change: Change,
  { signature, class: failureClass }: Criterion,
  outputs: readonly string[],
): boolean {
  const names = namesAddedBy(change);
  const isNamed = (name: string): boolean =>
    name.length > 2 && outputs.some((output) => output.split(/[^\w-]+/).includes(name));
  return errorExplains(change, signature, failureClass) || (names.length > 0 && names.every(isNamed));
}

function namesAddedBy(change: Change): string[] {
  if (change.kind === "flags") return change.add.filter((word) => word.startsWith("-")).map(nameOf);
  return change.kind === "variables" ? change.assignments.map(nameOf) : [];
}

function* checkHistory({ fix, workingCalls, sessions, wasUndone }: Submission): Iterable<Objection> {
  const calls = count(workingCalls, "call");
  if (workingCalls > 0 && fix.kind === "guard")
    yield block("stops_working_calls", `It would have stopped ${calls} that worked.`);
  if (workingCalls > 0 && fix.kind === "note")
    yield approval("form_also_works", `The form that it warns against worked in ${calls}.`);
  if (sessions < MIN_SESSIONS_FOR_AUTO)
    yield approval("rarely_seen", `The failure was seen in only ${count(sessions, "session")}.`);
  if (wasUndone) yield approval("undone_before", "A fix for this failure was undone before.");
}
