import type { CallRequest, CallResult, CallStatus, Failure } from "../../core/model/call.js";
import { stoppedCluster } from "../../core/model/guard-message.js";
import type { Rule } from "../../core/model/rule.js";
import { clusterIdOf, type Diagnosis } from "../../core/model/signature.js";
import { clipEnd } from "../../core/model/text.js";
import type { Invocation } from "../../core/shell/invocation.js";
import { mayMask, parseCommandLine } from "../../core/shell/parse.js";
import { isWorker } from "../../core/shell/programs.js";
import { inContext } from "./context.js";
import { diagnoseMatch, diagnoseUnknown, STOPPED_BY_GUARD } from "./diagnose.js";
import {
  decidersOf,
  echoedFailure,
  INTERRUPTED,
  matchExitCode,
  mayBeAnAnswer,
  mayEchoFailure,
  onlyAnswers,
} from "./exit-code.js";
import { closingComplaint, complainer, isExpected } from "./hidden.js";
import { asPrinted, inEnglish } from "./languages.js";
import { blame, likeliest, type Match, matchRules } from "./match.js";
import { rawText, safeText } from "./output.js";
import { fitsAnyRule } from "./rulebook.js";
import { findErrorLine, withExplanation } from "./template.js";
import { bestMatch, matchSymptom, openingMatch } from "./weigh.js";

export interface CallLabel {
  readonly status: Exclude<CallStatus, "unknown">;
  readonly failure: Failure | null;
}

const OK: CallLabel = { status: "ok", failure: null };
const EXCUSED: CallLabel = { status: "excused", failure: null };

/** A call as the rules see it. Its output is redacted, and a tool other than the shell has no invocations. */
interface ParsedCall {
  readonly request: CallRequest;
  readonly invocations: readonly Invocation[] | null;
  /** With the errors that we know in English. */
  readonly output: string;
  readonly printed: string;
  readonly exitCode: number | null;
  readonly reported: boolean;
}

/**
 * Judges a call from its parsed command and its output together. `clientRules` are the client's own tool errors, and
 * `userRules` are tried before all others. The output may be raw: nothing in the label carries a secret from it.
 */
export function labelCall(
  request: CallRequest,
  result: CallResult,
  clientRules: readonly Rule[] = [],
  userRules: readonly Rule[] = [],
): CallLabel {
  if (result.excuse) return EXCUSED;
  if (isReported(result)) return judgeReported(parseCall(request, result), [...userRules, ...clientRules]);
  return (
    judgeByUser(request, result, userRules) ?? (outputMatters(request, result) ? judgeUnreported(request, result) : OK)
  );
}

/** Whether the label depends on the output. For a call that the client passed, it does only if an exit code may be hidden. */
export function outputMatters(
  { kind, input }: CallRequest,
  result: Omit<CallResult, "output">,
  userRules: readonly Rule[] = [],
): boolean {
  if (result.excuse !== null || isReported(result)) return true;
  if (kind === "shell" && userRules.some(isUnmistakable)) return true;
  return kind === "shell" && (result.exitCode === null || mayMask(input ?? ""));
}

function isUnmistakable(rule: Rule): boolean {
  return rule.unmistakable === true;
}

function isReported({ flagged, exitCode }: Omit<CallResult, "output">): boolean {
  return flagged || (exitCode ?? 0) !== 0;
}

function parseCall(request: CallRequest, result: CallResult): ParsedCall {
  const invocations = request.kind === "shell" ? parseCommandLine(request.input ?? "").invocations : null;
  const printed = safeText(result.output);
  const { exitCode } = result;
  const output = inEnglish(printed, request.input ?? "", exitCode);
  return { request, invocations, output, printed, exitCode, reported: isReported(result) };
}

/** The user may know that a program exits 0 when it fails, so here no exit code needs to have been hidden. */
function judgeByUser(request: CallRequest, result: CallResult, userRules: readonly Rule[]): CallLabel | null {
  if (request.kind !== "shell" || !userRules.some(isUnmistakable)) return null;
  const rules = userRules.filter(isUnmistakable);
  const raw = rawText(result.output);
  if (!rules.some(({ patterns }) => patterns.some((pattern) => pattern.test(raw)))) return null;
  const run = parseCall(request, result);
  const matches = [...matchRules(rules, run.printed, run.invocations)];
  const match = matches.find(({ rule, named }) => named || rule.command || run.invocations?.some(isWorker));
  return match ? failedAs(run, match) : null;
}

/** The client flagged the call, or its exit code is not 0. `firstRules` come before the built-in ones. */
function judgeReported(run: ParsedCall, firstRules: readonly Rule[]): CallLabel {
  const { request, invocations, output, printed, exitCode } = run;
  const cluster = stoppedCluster(output);
  if (cluster) {
    const failure = failureOf(run, STOPPED_BY_GUARD, printed, likeliest(invocations ?? []));
    return { status: "failed", failure: { ...failure, cluster, stopped: true } };
  }
  const [first] = matchRules(firstRules, printed, invocations);
  if (first) return failedAs(run, invocations ? first : inContext(first, request, output));
  if (invocations && exitCode === INTERRUPTED) return EXCUSED;

  const ending = { source: request.input ?? "", invocations: invocations ?? [], exitCode, output };
  if (invocations && onlyAnswers(ending)) return judgeHidden(run, invocations);
  const match = bestMatch(output, invocations, true);
  if (match) return failedAs(run, inContext(match, request, output));
  if (mayBeAnAnswer(ending)) return OK;

  const message = findErrorLine(output);
  const culprit = blame(message, ending.invocations, decidersOf(ending.invocations));
  const meaning = matchSymptom(message, culprit) ?? matchExitCode(ending, culprit, message);
  return meaning ? failedAs(run, inContext(meaning, request, output)) : failedUnrecognised(run, message, culprit);
}

function judgeUnreported(request: CallRequest, result: CallResult): CallLabel {
  // Most output gives no cause for doubt, and then needs neither its command parsed nor its secrets removed.
  const raw = inEnglish(rawText(result.output), request.input ?? "", result.exitCode);
  if (!fitsAnyRule(raw) && closingComplaint(raw) === null && !mayEchoFailure(request.input ?? "", raw)) return OK;
  // Where the client records no exit code, every command's is hidden.
  const { invocations } = parseCommandLine(request.input ?? "");
  const suspects = invocations.filter((each) => each.masked || result.exitCode === null);
  return suspects.length === 0 ? OK : judgeHidden(parseCall(request, result), suspects);
}

/** Looks for a failure of the `suspects`, whose exit codes are hidden. Only an unmistakable error counts. */
function judgeHidden(run: ParsedCall, suspects: readonly Invocation[]): CallLabel {
  const { request, output } = run;
  const source = request.input ?? "";
  const invocations = run.invocations ?? [];
  const complaint = closingComplaint(output);
  const culprit =
    echoedFailure(invocations, output) ??
    (complaint === null ? null : complainer(complaint, suspects, { source, invocations }));
  const match =
    bestMatch(output, suspects, false) ??
    (culprit ? bestMatch(output, [culprit], true) : openingMatch(output, invocations));
  if (match) return isExpected(match, source) ? OK : failedAs(run, inContext(match, request, output));
  if (!culprit) return OK;
  const message = complaint === null ? findErrorLine(output) : withExplanation(complaint, output);
  const symptom = matchSymptom(message, culprit);
  return symptom ? failedAs(run, symptom) : failedUnrecognised(run, message, culprit);
}

function failedAs(run: ParsedCall, match: Match): CallLabel {
  const diagnosis = diagnoseMatch(match, run.request.tool);
  return { status: "failed", failure: failureOf(run, diagnosis, match.message, match.culprit) };
}

function failedUnrecognised(run: ParsedCall, message: string, culprit: Invocation | null): CallLabel {
  const diagnosis = diagnoseUnknown(message, culprit, run.request.tool);
  return { status: "failed", failure: failureOf(run, diagnosis, message, culprit) };
}

function failureOf(run: ParsedCall, diagnosis: Diagnosis, message: string, culprit: Invocation | null): Failure {
  return {
    cluster: clusterIdOf(diagnosis.signature),
    diagnosis,
    message: clipEnd(asPrinted(message, run.printed, run.output), 300),
    culprit: culprit?.offset ?? null,
    // An exit code that was merely not recorded was not hidden.
    hidden: !run.reported && (run.exitCode === 0 || culprit?.masked === true),
    stopped: false,
  };
}
