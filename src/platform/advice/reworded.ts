import { safeExcerpt } from "../../core/redact/excerpt.js";
import type { Edit } from "../../core/text-edit/editor.js";
import { currentBlock, wordingOf } from "../../core/text-edit/insertion.js";
import { type Line, linesOf } from "../../core/text-edit/lines.js";
import { readIfReadable } from "../system/files.js";

/** A note's file is the user's, and can change at any time. So its present words are read when needed, and never stored. */

export const MAX_REWORDING_CHARACTERS = 4_000;

export interface Rewording {
  readonly advice: string;
  readonly lines: readonly string[];
}

/** Null if the note's words are unchanged, or are no longer there. */
export function rewordingOf(advice: string, edit: Pick<Edit, "path" | "lines">): Rewording | null {
  const block = currentBlock(readLines(edit.path), edit);
  const landed = wordingOf(edit.lines);
  if (block === null || ["", landed].includes(wordingOf(block))) return null;
  const body = safeExcerpt(block.slice(1, -1).join("\n"), MAX_REWORDING_CHARACTERS).split("\n");
  const lines = [...block.slice(0, 1), ...body, ...block.slice(-1)];
  // In a personal file, the project's name stands before the advice.
  const lead = landed.endsWith(advice) ? landed.slice(0, -advice.length) : "";
  const words = wordingOf(lines);
  return { advice: words.startsWith(lead) ? words.slice(lead.length) : words, lines };
}

export function readLines(path: string): Line[] {
  return linesOf(readIfReadable(path) ?? new Uint8Array());
}
