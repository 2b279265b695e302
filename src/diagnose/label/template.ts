import { clipEnd } from "../../core/model/text.js";

const PLAIN_COMPLAINT = /^(?:error|fatal)(?:\[\w+\])?: .*$/im;

/** The surest first. */
const ERROR_LINES = [
  PLAIN_COMPLAINT,
  /^[\w.]*(?:Error|Exception)(?: \[\w+\])?: .*$/m,
  /(?<="(?:message|error)": ?")[^"\n]+/,
  /^.{0,60}?\b(?:error|fatal|fail(?:ed|ure)?|cannot|can't|could not|unable to|invalid|not found|denied|refus(?:ed|ing)|unexpected|already exists|no such|is a directory)\b.*$/im,
];

/** What a runner or a stack trace adds to any failure, and lines without a word. */
const BOILERPLATE =
  /^(?:exit status \d+|error: (?:script .* exited with|failed to push some refs)|npm (?:error|ERR!) (?:code|A complete log)|Shell cwd was reset|\s+(?:at|from) \S|\P{L}*$)/u;

/** An error's code, such as `P1012` or `ORA-00942:`. Without the colon or bracket, `APP-1234` may be a ticket. */
const CODE = String.raw`\b[A-Z]{1,6}(?:\d{3,5}\b|-\d{3,5}(?=[:\]]))`;
const CODE_OR_NUMBER = new RegExp(String.raw`(${CODE})|\d+(?:\.\d+)*`, "g");
const ONLY_A_CODE = new RegExp(String.raw`^(?:\w+:? ){0,2}\[?${CODE}\W*$`);

/** The left edge of a box that is drawn round an error. */
const BOX_EDGE = /^│ ?/gm;

export function lastLineOf(output: string): string {
  const text = output.trimEnd();
  return text.slice(text.lastIndexOf("\n") + 1);
}

/** Whether a line begins with `error:` or `fatal:`, or the last line reads like an error. */
export function holdsComplaint(output: string): boolean {
  const lastLine = lastLineOf(output);
  return PLAIN_COMPLAINT.test(output) || ERROR_LINES.some((pattern) => pattern.test(lastLine));
}

/** The line that best explains a failure that no rule knows. */
export function findErrorLine(output: string): string {
  const lines = output
    .replace(BOX_EDGE, "")
    .split("\n")
    .filter((line) => !BOILERPLATE.test(line));
  const text = lines.join("\n");
  for (const pattern of ERROR_LINES) {
    const found = pattern.exec(text);
    if (found) return withExplanation(found[0].trim(), text);
  }
  return (lines.at(-1) ?? "").trim();
}

/** A line of the output, and the next one too if it holds no more than an error's code. */
export function withExplanation(line: string, output: string): string {
  if (!ONLY_A_CODE.test(line)) return line;
  const [next = ""] = output
    .slice(output.indexOf(line) + line.length)
    .trimStart()
    .split("\n", 1);
  return `${line} ${next}`.trim();
}

/** A message without what changes from one occurrence to the next, such as the command's own `operands`. */
export function templateOf(message: string, operands: readonly string[] = []): string {
  // A plain word may be both an argument and part of the sentence.
  const names = new Set(operands.filter((word) => /^\w.*[-_.:@\d]/.test(word)));
  const template = message
    .replace(/(?<!\S)\w\S*\w/g, (word) => (names.has(word) && !word.includes("/") ? "<name>" : word))
    .replace(/(?<!\S)\S*(?:\/|\w:\\)\S*/g, "<path>")
    .replace(/(?<!\w)(["'`]).*?\1/g, (quoted) => (/^`[a-z -]+`$/.test(quoted) ? quoted : "<name>"))
    .replace(/\b(?=[a-f-]*\d)[0-9a-f][0-9a-f-]{6,}\b/g, "<id>")
    .replace(CODE_OR_NUMBER, (_number, code?: string) => code ?? "<n>")
    .replace(/[\s\p{Cc}]+/gu, " ");
  return clipEnd(template, 100);
}
