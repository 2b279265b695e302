import { basename, dirname } from "node:path";
import type { InstructionFormat, InstructionSource } from "../../clients/shared/instructions.js";
import { SKILL_FILE, type Skill } from "../../core/model/skill.js";
import { redact } from "../../core/redact/redact.js";
import { frontMatterOf } from "../../core/text-edit/front-matter.js";
import { type Line, linesOf } from "../../core/text-edit/lines.js";
import { linesOfNotes, scanMarkdown } from "../../core/text-edit/markers.js";
import { BYTES_PER_TOKEN } from "../gate/budget.js";
import type { InstructionFile, InstructionRule } from "./record.js";

type Content = Pick<InstructionFile, "tokens" | "cutAtLine" | "rules">;

/** Splits a file into rules, as one client loads it. No rule is marked as failing yet. */
export function readInstructions(
  { limit, ...source }: InstructionSource,
  bytes: Uint8Array,
  format: InstructionFormat,
): InstructionFile {
  if (source.loads === "never") return { ...source, tokens: 0, cutAtLine: null, rules: [] };
  const lines = linesOf(bytes);
  if (source.kind === "skill") return { ...source, ...skillListing(source.path, lines, format) };
  const skipped = source.kind === "rule" ? frontMatterOf(lines).length : 0;
  const body = lines.map((line, at) => (at < skipped ? { ...line, text: "" } : line));
  return { ...source, ...readProse(body, limit ?? bytes.length, format) };
}

function skillListing(path: string, lines: readonly Line[], format: InstructionFormat): Content {
  const { fields, length } = frontMatterOf(lines);
  const description = fields.get("description");
  const name = fields.get("name")?.text || basename(basename(path) === SKILL_FILE ? dirname(path) : path, ".md");
  const text = listingOf({ name, description: description?.text ?? "" }, format);
  const line = (description?.at ?? 0) + 1;
  const rule = { ...ruleOf(text), line, lastLine: Math.max(line, length - 1), isLoaded: true, isNote: false };
  return { tokens: rule.tokens, cutAtLine: null, rules: [rule] };
}

function readProse(lines: readonly Line[], limit: number, { stripsComments }: InstructionFormat): Content {
  const textOf = ({ first, last }: Passage): string =>
    lines
      .slice(first, last + 1)
      .map(({ text }) => text)
      .join("\n");
  const isLoaded = ({ first }: Passage): boolean => (lines[first] as Line).start < limit;
  const passages = passagesOf(lines).filter(({ kind }) => kind !== "comment" || !stripsComments);
  const notes = linesOfNotes(lines);
  const rules = passages
    .filter(({ kind }) => kind === "rule")
    .map((passage) => ({
      line: passage.first + 1,
      lastLine: passage.last + 1,
      ...ruleOf(textOf(passage)),
      isLoaded: isLoaded(passage),
      isNote: notes.has(passage.first),
    }));
  const cut = lines.findIndex(({ end }) => end > limit);
  const loaded = Buffer.from(passages.filter(isLoaded).map(textOf).join("\n")).subarray(0, limit);
  return { tokens: estimateTokens(loaded.toString()), cutAtLine: cut < 0 ? null : cut + 1, rules };
}

function ruleOf(text: string): Pick<InstructionRule, "text" | "tokens" | "failing"> {
  return { text: redact(text), tokens: estimateTokens(text), failing: [] };
}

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

export const TOKEN_ESTIMATE = `UTF-8 bytes divided by ${BYTES_PER_TOKEN}`;

export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

/** All that a client shows of a skill until it is used. */
export function listingOf({ name, description }: Omit<Skill, "body">, format: InstructionFormat): string {
  return format.listsSkillsByName || description === "" ? name : `${name}: ${description}`;
}
