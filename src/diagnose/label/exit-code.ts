import { COMMAND_TIMED_OUT } from "../../core/model/causes.js";
import type { Cause } from "../../core/model/rule.js";
import type { CommandLine, Invocation } from "../../core/shell/invocation.js";
import {
  isAnswer,
  isBuild,
  isCheck,
  isFileTool,
  isMainJob,
  isProbe,
  isScaffolding,
  isViewer,
  isWorker,
  jobOf,
} from "../../core/shell/programs.js";
import { textAfter } from "./hidden.js";
import type { Match } from "./match.js";
import { EXIT_CODE_CAUSES, OWN_EXIT_CODE_CAUSES } from "./rules/exit-codes.js";
import { holdsComplaint, lastLineOf } from "./template.js";

export const INTERRUPTED = 130;
const XARGS_JOB_FAILED = 123;
const TIMED_OUT = 124;
/** What a command gets when `head` has read enough. */
const BROKEN_PIPE = 141;
/** SIGTERM, and what Claude Code reports when `pkill -f` finds the shell that runs it. */
const TERMINATED = [143, 144];

/** How a command line ended. */
export interface CommandResult {
  readonly source: string;
  readonly invocations: readonly Invocation[];
  readonly exitCode: number | null;
  readonly output: string;
}

/** The commands whose exit code can be the command line's. That of a loop or an `if` is its last command's. */
export function decidersOf(invocations: readonly Invocation[]): readonly Invocation[] {
  const jobs = invocations.filter((each) => !isScaffolding(each));
  const stopsAtErrors = invocations.some(
    ({ program, words }) =>
      program === "set" && words.some((word) => /^(?:-[a-z]*e[a-z]*|errexit|pipefail)$/.test(word)),
  );
  const unmasked = jobs.filter((each) => stopsAtErrors || !each.masked);
  if (unmasked.length > 0) return unmasked;
  return jobs.length > 0 ? jobs.slice(-1) : invocations;
}

/** `grep` found nothing, or `diff` found something, and no other command can have given the exit code. */
export function onlyAnswers(result: CommandResult): boolean {
  const deciders = decidersOf(result.invocations);
  const answering = deciders.filter((each) => answers(each, result));
  return answering.length > 0 && deciders.every((each) => answering.includes(each) || !isWorker(each));
}

/** The same, but another command in the chain may have failed instead. The output tells which. */
export function mayBeAnAnswer(result: CommandResult): boolean {
  return decidersOf(result.invocations).some(
    (each) => answers(each, result) && endsOnAnswer(each, result, result.output),
  );
}

function answers(invocation: Invocation, { source, invocations, exitCode, output }: CommandResult): boolean {
  // Old clients flag a call without giving its exit code. One that said nothing either most likely exited 1.
  const code = exitCode ?? (output.trim() === "" ? 1 : null);
  if (code === null) return false;
  if (code === BROKEN_PIPE || isAnswer(invocation, code)) return true;
  if (code === XARGS_JOB_FAILED) return isAnswer(invocation, 1) || invocation.program === "kill";
  // `[[ … ]]` is part of the shell's grammar, and so no invocation.
  if (code === 1 && source.includes("[[") && !invocations.some(isWorker) && !holdsComplaint(output)) return true;
  if (/^(?:-h|--help)$/.test(invocation.words.at(-1) ?? "") && /^\s*usage:/i.test(output)) return true;
  if (TERMINATED.includes(code)) return invocations.some(({ program }) => /^p?kill(?:all)?$/.test(program));
  if (code === TIMED_OUT) return isUnderTimeout(invocation, invocations) && runsForEver(invocation);
  // Whoever looks for something and throws the errors away expects that it may not be there.
  const looks = isProbe(invocation) || (isViewer(invocation) && !EXIT_CODE_CAUSES.has(code));
  return (
    looks &&
    !invocation.masked &&
    /^[^|;&\n]*(?:2|&)> ?(?:\/dev\/null|\$null|nul\b)/.test(textAfter(invocation, source))
  );
}

function isUnderTimeout({ start }: Invocation, invocations: readonly Invocation[]): boolean {
  return invocations.some((each) => each.start === start && /^g?timeout$/.test(each.program));
}

function runsForEver({ words }: Invocation): boolean {
  return words.some((word) => /^(?:dev|start|serve|server|runserver|watch|--watch|--follow|-f)$/.test(word));
}

/** What the exit code says by convention, where no message explains the failure. */
export function matchExitCode(
  { invocations, exitCode }: CommandResult,
  culprit: Invocation | null,
  message: string,
): Match | null {
  if (culprit === null || exitCode === null) return null;
  const meanings = decidersOf(invocations).map((each): [Invocation, Cause | undefined] => [
    each,
    exitCode === TIMED_OUT && isUnderTimeout(each, invocations)
      ? COMMAND_TIMED_OUT
      : OWN_EXIT_CODE_CAUSES.find(([program, codes]) => program === each.program && codes.includes(exitCode))?.[2],
  ]);
  const [giver, cause] = meanings.find(([, own]) => own) ?? [culprit, EXIT_CODE_CAUSES.get(exitCode)];
  if (!cause) return null;
  const rule = { ...cause, patterns: [] };
  return { rule, message, program: null, subject: null, word: null, culprit: giver, named: false };
}

/** A cheap test before `echoedFailure`: false for nearly every call, without parsing it. */
export function mayEchoFailure(source: string, output: string): boolean {
  return source.includes("$?") && /\b(?:exit|code|status|rc)\W{1,3}[1-9]/i.test(output);
}

/** The check or build in `npm test > log; echo "exit=$?"`, if the code that was printed is not 0. */
export function echoedFailure(invocations: readonly Invocation[], output: string): Invocation | null {
  const lines = output.split("\n");
  const failed = invocations.find((job, index) => {
    const echo = invocations[index + 1];
    if (echo?.program !== "echo" || !(isCheck(job) || isBuild(job))) return false;
    const [before = "", after] = echo.words.slice(1).join(" ").split("$?");
    if (after === undefined || before === "") return false;
    // Several commands may print their codes with the same words, and then it is not known which is whose.
    const codes = lines
      .filter((line) => line.startsWith(before))
      .map((line) => Number.parseInt(line.slice(before.length), 10));
    return codes.length > 0 && codes.every((code) => code > 0 && !isAnswer(job, code));
  });
  return failed ?? null;
}

const DIFFERENCE = /^(?:@@ |\d+(?:,\d+)?[acd]\d|diff -|Only in |cmp: EOF on | \d+ files? changed)|\bdiffer(?:$|: )/m;

/**
 * What commands print when they answer "no", which tells that answer from the failure of another in the chain. The first
 * row that fits the command decides, and null stands for silence. Any other command may print anything.
 */
const ANSWER_OUTPUTS: readonly (readonly [command: RegExp, output: RegExp | null])[] = [
  [/^(?:cmp .*-s|git diff.* --quiet|\w*grep .*-\w*q\w*)(?: |$)/, null],
  [/^(?:diff|cmp|(?:git|kubectl) diff)(?!.* (?:-y|--side-by-side|--name-\w+|--numstat)\b)/, DIFFERENCE],
  [/^\w*grep (?:.* )?(?:-[a-zA-Z]*c[a-zA-Z]*|--count)(?: |$)/, /(?:^|[\n:])0\s*$/],
  [/^(?:test|\[|\w*grep|rg|ag|pkill|pidof|command|hash|git (?:grep|config|check-ignore|merge-base))(?: |$)/, null],
  [/^(?:which|printenv|ls|cat|stat)(?: -\S+)* [^\s*]+$/, null],
];

const SUCCESS =
  /(?<!\b(?:not?|0) )\b(?:ok|done|built|compiled|finished|completed?|passed|success\w*|succeeded|generated|wrote|created|added|installed|up.to.date)\b|[✓✔]|\bin [\d.]+ ?m?s\b/i;

/** Whether the output is what the command line would have printed, had it ended on this command's answer. */
function endsOnAnswer(answerer: Invocation, { source, invocations }: CommandLine, output: string): boolean {
  const command = [answerer.program, ...answerer.words.slice(1)].join(" ").slice(0, 500);
  const isRedirected = /^[^|;&\n]*(?<!2)>/.test(textAfter(answerer, source));
  const expected = isRedirected ? null : ANSWER_OUTPUTS.find(([pattern]) => pattern.test(command))?.[1];
  if (expected) return expected.test(output);
  if (holdsComplaint(output)) return false;
  if (expected === undefined || output.trim() === "") return true;
  const earlier = invocations.filter((each) => each.offset < answerer.offset && mayPrint(each));
  return mayPrecedeAnswer(lastLineOf(output), earlier);
}

function mayPrint(invocation: Invocation): boolean {
  if (isScaffolding(invocation)) return /^(?:echo|printf|pwd|pushd)$/.test(invocation.program);
  return !isFileTool(invocation) && !/^(?:test|\[)$/.test(jobOf(invocation));
}

/** Whether one of these commands can have printed the line and then let the chain go on. */
function mayPrecedeAnswer(line: string, earlier: readonly Invocation[]): boolean {
  if (earlier.length === 0) return false;
  // Git marks its failures with `fatal:` or `error:`. Other jobs fail in any words, so theirs must tell of success.
  const job = earlier.findLast((each) => isMainJob(each) && !each.masked && each.program !== "git");
  if (!job || SUCCESS.test(line)) return true;
  // What a later command printed shows that the job passed. The text of an `echo` is known, and that of others is not.
  return earlier.some(
    (each) => each.offset > job.offset && (each.program !== "echo" || line === each.words.slice(1).join(" ")),
  );
}
