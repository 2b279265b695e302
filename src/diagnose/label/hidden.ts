import type { CommandLine, Invocation } from "../../core/shell/invocation.js";
import {
  isAnswer,
  isCheck,
  isMainJob,
  isProbe,
  isScaffolding,
  isViewer,
  runsOwnCode,
} from "../../core/shell/programs.js";
import type { Match } from "./match.js";
import { lastLineOf } from "./template.js";

/** Telling a failure behind an exit code of 0 from text that was only shown, or an error that was asked for. */

const COMPLAINT = /^(?:fatal|[Ee]rror): \S/;
const BOXED_COMPLAINT = /^│ (Error: .+)/m;
const END_OF_BOX = "╵";
const GIT_DIED = 128;

/** The first or the last line, or a closing box, if a program gives up in it. Looking only there costs nothing. */
export function closingComplaint(output: string): string | null {
  const text = output.trim();
  const last = lastLineOf(text);
  if (COMPLAINT.test(last)) return last;
  if (last === END_OF_BOX) return BOXED_COMPLAINT.exec(text)?.[1] ?? null;
  return COMPLAINT.test(text) ? text.slice(0, text.indexOf("\n")) : null;
}

/** The command that printed that error, unless it may be a test's log, a script's own report, or what a search picked out. */
export function complainer(
  complaint: string,
  suspects: readonly Invocation[],
  { source, invocations }: CommandLine,
): Invocation | null {
  if (suspects.some((each) => isCheck(each) || runsOwnCode(each)) || isSearchedForErrors(invocations)) return null;
  const isGit = ({ program }: Invocation): boolean => program === "git";
  const culprit = complaint.startsWith("fatal: ")
    ? suspects.find(isGit)
    : suspects.find((each) => isMainJob(each) && !isGit(each));
  return culprit && !hasFallback(culprit, source) && !isAnswer(culprit, GIT_DIED) ? culprit : null;
}

/** Whether the output's first line is the first command's own, and not from a file, a log, a test or another program. */
export function isFromFirstCommand(line: string, invocations: readonly Invocation[]): boolean {
  const [first] = invocations.filter((each) => !isScaffolding(each)).sort((a, b) => a.offset - b.offset);
  if (!first || isCheck(first) || runsOwnCode(first) || isSearchedForErrors(invocations)) return false;
  const signer = /^(?!error|fatal)([a-z][\w.-]*): /.exec(line)?.[1];
  if (signer !== undefined && signer !== first.program && !first.words.includes(signer)) return false;
  const asksAServer = /^(?:gh|curl|wget)$/.test(first.program) && !first.words.some((word) => word.startsWith("--log"));
  return asksAServer || isMainJob(first);
}

function isSearchedForErrors(invocations: readonly Invocation[]): boolean {
  return invocations.some((each) => isViewer(each) && each.words.some((word) => /error|fatal/i.test(word)));
}

/** Whether the error was expected: the agent was asking whether something is there, or trying out how a program of its own takes a bad call. */
export function isExpected({ rule, culprit }: Match, source: string): boolean {
  if (culprit === null) return false;
  if (rule.class === "module_not_found") return isAnswer(culprit, 1);
  if (rule.cause === "http-error") return hasFallback(culprit, source);
  if (rule.class === "usage_error")
    return /^\.{0,2}\//.test(culprit.words[0] ?? "") && /^[^|\n]*; *echo .*\$\?/.test(textAfter(culprit, source));
  if (rule.class !== "file_not_found" && rule.class !== "command_not_found") return false;
  const onlyLooks = isProbe(culprit) || (isViewer(culprit) && rule.class === "file_not_found");
  return isAnswer(culprit, GIT_DIED) || (onlyLooks && hasFallback(culprit, source));
}

function hasFallback(invocation: Invocation, source: string): boolean {
  return /^[^;\n]*\|\|/.test(textAfter(invocation, source));
}

/** What follows a command's last word: its redirections, then the rest of the line. */
export function textAfter({ spans }: Invocation, source: string): string {
  const end = spans?.at(-1)?.[1];
  return end === undefined ? "" : source.slice(end, end + 400);
}
