import type { CommandLine, Invocation } from "../../core/shell/invocation.js";
import { isFileTool, isMainJob, isScaffolding, jobOf } from "../../core/shell/programs.js";
import { textAfter } from "./hidden.js";
import { holdsComplaint, lastLineOf } from "./template.js";

/** What commands print when they answer "no", which tells that answer from the failure of another in the chain. */

const DIFFERENCE = /^(?:@@ |\d+(?:,\d+)?[acd]\d|diff -|Only in |cmp: EOF on | \d+ files? changed)|\bdiffer(?:$|: )/m;

/** The first row that fits the command decides, and null stands for silence. Any other command may print anything. */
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
export function endsOnAnswer(answerer: Invocation, { source, invocations }: CommandLine, output: string): boolean {
  const command = [answerer.program, ...answerer.words.slice(1)].join(" ").slice(0, 500);
  const isRedirected = /^[^|;&\n]*(?<!2)>/.test(textAfter(answerer, source));
  const expected = isRedirected ? null : ANSWER_OUTPUTS.find(([pattern]) => pattern.test(command))?.[1];
  if (expected) return expected.test(output);
  if (holdsComplaint(output)) return false;
  if (expected === undefined || output.trim() === "") return true;
  const earlier = invocations.filter((each) => each.offset < answerer.offset && mayPrint(each));
  return isPartingWord(lastLineOf(output), earlier);
}

function mayPrint(invocation: Invocation): boolean {
  if (isScaffolding(invocation)) return /^(?:echo|printf|pwd|pushd)$/.test(invocation.program);
  return !isFileTool(invocation) && !/^(?:test|\[)$/.test(jobOf(invocation));
}

/** Whether one of these commands can have printed the line and then let the chain go on. */
function isPartingWord(line: string, earlier: readonly Invocation[]): boolean {
  if (earlier.length === 0) return false;
  // Git marks its failures with `fatal:` or `error:`. Other jobs fail in any words, so theirs must tell of success.
  const job = earlier.findLast((each) => isMainJob(each) && !each.masked && each.program !== "git");
  if (!job || SUCCESS.test(line)) return true;
  // What a later command printed shows that the job passed. The text of an `echo` is known, and that of others is not.
  return earlier.some(
    (each) => each.offset > job.offset && (each.program !== "echo" || line === each.words.slice(1).join(" ")),
  );
}
