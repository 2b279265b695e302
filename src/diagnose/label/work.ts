import type { Call } from "../../core/model/call.js";
import type { Invocation } from "../../core/shell/invocation.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import { isCheck, isProbe, mayRunACheck } from "../../core/shell/programs.js";

/** What a call does towards its task. Most command lines are ruled out before they are parsed. */

const MAY_EDIT = /(?:sed|perl) (?:-\w+ ){0,3}(?:-[Ernp]*i|--in-place)|patch |git apply|tee .{1,200}<<|[^\d\n]>[ \w.]/;
/** The rest of a command, up to a redirection of its output into a file that is not a scratch one. */
const INTO_A_FILE = /^[^|;&\n>]*(?<!\d)>>?[ \t]*(?!\/dev\/|\/tmp\/)[\w./~"'$]/;

/** Agents that have no edit tool write their files from the shell. A script that writes some is not seen. */
export function editsAFile({ kind, input }: Call): boolean {
  if (kind !== "shell" || input === null) return kind === "edit";
  return MAY_EDIT.test(input) && parseCommandLine(input).invocations.some((each) => isEditor(each, input));
}

function isEditor({ program, words, spans }: Invocation, source: string): boolean {
  if (program === "sed" || program === "perl") return words.some((word) => /^(?:-[Ernp]*i|--in-place)/.test(word));
  if (program === "git") return words[1] === "apply" && !words.includes("--check");
  const end = spans?.at(-1)?.[1] ?? source.length;
  const redirections = source.slice(end, end + 200);
  if (program === "tee") return /^.*<</.test(redirections);
  if (program === "cat" || program === "echo" || program === "printf") return INTO_A_FILE.test(redirections);
  return program === "patch" || program === "apply_patch";
}

export function runsACheck({ kind, input }: Call): boolean {
  if (kind !== "shell" || !mayRunACheck(input ?? "")) return false;
  return parseCommandLine(input ?? "").invocations.some((each) => isCheck(each) && !isProbe(each));
}

/** The arguments, from the sub-command on, of each git command that ran before the call failed, if it did. */
export function gitCommandsIn({ kind, input, status, failure }: Call): string[][] {
  if (kind !== "shell" || status === "excused" || failure?.stopped || !input?.includes("git")) return [];
  const failedAt = failure ? (failure.culprit ?? 0) : input.length;
  return parseCommandLine(input).invocations.flatMap(({ program, words, offset }) => {
    if (program !== "git" || offset >= failedAt) return [];
    const args = words.slice(1);
    while (args[0]?.startsWith("-")) args.splice(0, /^-[Cc]$/.test(args[0]) ? 2 : 1);
    return [args];
  });
}

export function commits(call: Call): boolean {
  return gitCommandsIn(call).some(([command]) => command === "commit");
}
