import { sameWords } from "../../core/model/collections.js";
import type { Edit, StoredFix } from "../../core/model/fix.js";
import { skillIn, skillLines } from "../../core/model/skill.js";
import { safeExcerpt } from "../../core/redact/excerpt.js";
import { blockNow, wordingOf } from "../../core/text-edit/edit.js";
import { frontMatterOf } from "../../core/text-edit/front-matter.js";
import { type Line, linesOf } from "../../core/text-edit/lines.js";
import { readIfReadable } from "./files.js";

/** A note's file is the user's, and can change at any time. So its present words are read when needed, and never stored. */

export const MAX_REWORDING_CHARACTERS = 4_000;

export interface Rewording {
  readonly advice: string;
  readonly lines: readonly string[];
}

/** An applied fix as it is to be shown or served: a note or a skill in the words that its file has now. */
export function asWorded(fix: StoredFix): StoredFix {
  if ((fix.kind !== "note" && fix.kind !== "skill") || fix.state !== "applied" || fix.original) return fix;
  const { advice, edit } = fix;
  const now = fix.kind === "note" ? rewordingOf(advice, edit) : skillRewordingOf(edit);
  return now
    ? ({ ...fix, advice: now.advice, edit: { ...edit, lines: now.lines }, original: { advice, edit } } as StoredFix)
    : fix;
}

/** Null if the note's words are unchanged, or are no longer there. */
export function rewordingOf(advice: string, edit: Pick<Edit, "path" | "lines">): Rewording | null {
  const block = blockNow(readLines(edit.path), edit);
  const landed = wordingOf(edit.lines);
  if (block === null || ["", landed].includes(wordingOf(block))) return null;
  const body = safeExcerpt(block.slice(1, -1).join("\n"), MAX_REWORDING_CHARACTERS).split("\n");
  const lines = [...block.slice(0, 1), ...body, ...block.slice(-1)];
  // In a personal file, the project's name stands before the advice.
  const lead = landed.endsWith(advice) ? landed.slice(0, -advice.length) : "";
  const words = wordingOf(lines);
  return { advice: words.startsWith(lead) ? words.slice(lead.length) : words, lines };
}

function skillRewordingOf(edit: Edit): Rewording | null {
  const [landed, lines] = [skillIn(edit.lines), readLines(edit.path)];
  const texts = lines.map(({ text }) => text);
  if (landed === null || lines.length === 0 || sameWords(texts, edit.lines)) return null;
  const { fields, length } = frontMatterOf(lines);
  const safe = (text: string): string => safeExcerpt(text.trim(), MAX_REWORDING_CHARACTERS);
  const description = safe((fields.get("description")?.text ?? "").replace(/\\(["\\])/g, "$1")).replace(
    /[\s\p{Cc}]+/gu,
    " ",
  );
  const body = safe(texts.slice(length).join("\n"));
  if (description === landed.description && body === landed.body) return null;
  return { advice: description, lines: skillLines({ name: landed.name, description, body }) };
}

export function readLines(path: string): Line[] {
  return linesOf(readIfReadable(path) ?? new Uint8Array());
}
