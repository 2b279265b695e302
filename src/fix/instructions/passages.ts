import type { Line } from "../../core/text-edit/lines.js";
import { scanMarkdown } from "../../core/text-edit/markers.js";

/** A stretch of a Markdown file. A `rule` is a list item, a table's row, or a paragraph with the code that follows it. */
export interface Passage {
  readonly kind: "rule" | "heading" | "comment";
  /** The indexes of its first and last lines. */
  readonly first: number;
  readonly last: number;
}

const ITEM = /^\s*(?:(?:[-*+]|\d{1,9}[.)])\s|\|)/;
const FENCE = /^\s*(?:```|~~~)/;
const HEADING = /^ {0,3}#{1,6}(?:\s|$)/;
const COMMENT = /^ {0,3}<!--/;
/** A thematic break, or the line under a table's head or a heading. */
const RULER = /^[\s|:=*_-]*$/;

/** Every line that says something is in exactly one passage. */
export function passagesOf(lines: readonly Line[]): Passage[] {
  const { quoted } = scanMarkdown(lines);
  const passages: { kind: Passage["kind"]; first: number; last: number }[] = [];
  for (const [at, { text }] of lines.entries()) {
    if (!quoted[at] && RULER.test(text)) continue;
    const open = passages.at(-1);
    const kind = kindOf(text);
    const goesOn =
      kind === "rule" && open?.kind === "rule" && (FENCE.test(text) || (open.last === at - 1 && !ITEM.test(text)));
    if (open && (quoted[at] || goesOn)) open.last = at;
    else passages.push({ kind, first: at, last: at });
  }
  return passages;
}

function kindOf(text: string): Passage["kind"] {
  if (HEADING.test(text)) return "heading";
  return COMMENT.test(text) && (!text.includes("-->") || text.trimEnd().endsWith("-->")) ? "comment" : "rule";
}
