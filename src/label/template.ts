import { clipEnd } from "../model/text.js";

const ERROR_LINE = /^.{0,60}?\b(?:error|fatal|failed|cannot|can't|could not|unable to|invalid|not found|denied)\b.*$/im;
const PLAIN_COMPLAINT = /^(?:error|fatal)(?:\[\w+\])?: .*$/im;

/** A line in which a program complains in its own voice. */
export function findComplaint(output: string): string | null {
  return PLAIN_COMPLAINT.exec(output)?.[0] ?? null;
}

/** The line that best explains a failure that no rule knows. */
export function findErrorLine(output: string): string {
  return (findComplaint(output) ?? ERROR_LINE.exec(output)?.[0] ?? output.trim().split("\n").at(-1) ?? "").trim();
}

/** A message without what changes from one occurrence to the next. */
export function templateOf(message: string): string {
  const template = message
    .replace(/\S*\/\S*/g, "<path>")
    .replace(/(?<!\w)(["'`]).*?\1/g, (quoted) => (/^`[a-z -]+`$/.test(quoted) ? quoted : "<name>"))
    .replace(/\b(?=[a-f-]*\d)[0-9a-f][0-9a-f-]{6,}\b/g, "<id>")
    .replace(/\d+(?:\.\d+)*/g, "<n>")
    .replace(/\s+/g, " ");
  return clipEnd(template, 100);
}
