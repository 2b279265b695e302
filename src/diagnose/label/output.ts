import stripAnsi from "strip-ansi";
import { clipMiddle } from "../../core/model/text.js";
import { safeExcerpt } from "../../core/redact/excerpt.js";

const JUDGED_OUTPUT = 64_000;
const JUDGED_LINE = 600;

/** What task runners put before a line: `[lint:go] `, `@acme/core build: `, `web:test: `, `api-1  | `, `#7 0.31 `. */
const TASK_PREFIX = /^(?:\[[\w:@/.-]+\]|@?[\w/.-]+[ :][a-z][\w:-]*:|[\w.-]+[-_]\d+ +\||#\d+ \d+\.\d+) (?=.)/;

/** The part of an output that is judged, still with its secrets. It is only for deciding whether to look closer. */
export function rawText(output: string): string {
  return tidy(clipMiddle(stripAnsi(output), JUDGED_OUTPUT));
}

export function safeText(output: string): string {
  return tidy(safeExcerpt(output, JUDGED_OUTPUT));
}

/** The output, followed by its prefixed lines as their programs wrote them. The prefix may be part of a message. */
export function withBareLines(output: string): string {
  const bare = output.split("\n").flatMap((line) => (TASK_PREFIX.test(line) ? line.replace(TASK_PREFIX, "") : []));
  return bare.length === 0 ? output : `${output}\n${bare.join("\n")}`;
}

/** With plain newlines, and no line long enough to make a pattern slow. */
function tidy(output: string): string {
  const text = output.includes("\r") ? output.replace(/\r\n?/g, "\n") : output;
  if (!hasOverlongLine(text)) return text;
  const lines = text.split("\n");
  return lines.map((line) => line.slice(0, JUDGED_LINE)).join("\n");
}

function hasOverlongLine(text: string): boolean {
  for (let start = 0; start + JUDGED_LINE < text.length; ) {
    const next = text.lastIndexOf("\n", start + JUDGED_LINE) + 1;
    if (next <= start) return true;
    start = next;
  }
  return false;
}
