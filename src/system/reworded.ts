import { blockNow, wordingOf } from "../model/edit.js";
import { FlywheelError } from "../model/errors.js";
import type { Edit, NoteContent, StoredFix } from "../model/fix.js";
import { linesOf } from "../model/lines.js";
import { safeExcerpt } from "../redact/excerpt.js";
import { readSmallFile } from "./files.js";

/** A note's file is the user's, and can change at any time. So its present words are read when needed, and never stored. */

const MAX_CHARACTERS = 4_000;

/** An applied fix as it is to be shown or served: a note in the words that its file has now. */
export function asWorded(fix: StoredFix): StoredFix {
  if (fix.kind !== "note" || fix.state !== "applied" || fix.original) return fix;
  const { advice, edit } = fix;
  const now = rewordingOf(advice, edit);
  return now ? { ...fix, advice: now.advice, edit: { ...edit, lines: now.lines }, original: { advice, edit } } : fix;
}

/** Null if the note's words are unchanged, or are no longer there. */
export function rewordingOf(
  advice: NoteContent["advice"],
  edit: Pick<Edit, "path" | "lines">,
): { advice: string; lines: string[] } | null {
  const block = blockNow(linesOf(contentOf(edit.path)), edit);
  const landed = wordingOf(edit.lines);
  if (block === null || ["", landed].includes(wordingOf(block))) return null;
  const body = safeExcerpt(block.slice(1, -1).join("\n"), MAX_CHARACTERS).split("\n");
  const lines = [...block.slice(0, 1), ...body, ...block.slice(-1)];
  // In a personal file, the project's name stands before the advice.
  const lead = landed.endsWith(advice) ? landed.slice(0, -advice.length) : "";
  const words = wordingOf(lines);
  return { advice: words.startsWith(lead) ? words.slice(lead.length) : words, lines };
}

/** One unreadable file must not cost a listing. The fix's own plan says what is wrong with it. */
function contentOf(path: string): Uint8Array {
  try {
    return readSmallFile(path) ?? new Uint8Array();
  } catch (error) {
    if (error instanceof FlywheelError) return new Uint8Array();
    throw error;
  }
}
