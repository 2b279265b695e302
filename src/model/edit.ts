import type { Edit } from "./fix.js";
import { findLines, type Line, lineEndingOf, linesOf, spliceBytes } from "./lines.js";

/** The file with the edit made, or null unless its anchor occurs exactly once. Every existing byte stays. */
export function applyEdit(bytes: Uint8Array, edit: Edit): Uint8Array | null {
  const lines = linesOf(bytes);
  const eol = lineEndingOf(bytes);
  const block = edit.lines.join(eol);
  const insert = (at: number, text: string): Uint8Array => spliceBytes(bytes, at, at, new TextEncoder().encode(text));

  if (edit.anchor.length === 0 && lines.length === 0) return insert(bytes.length, block + eol);
  const [first, ...others] = edit.anchor.length === 0 ? [lines.length - 1] : findLines(lines, edit.anchor);
  if (first === undefined || others.length > 0) return null;
  const anchor = lines.slice(first, first + Math.max(edit.anchor.length, 1));
  // Going in ahead of the anchor's own line ending leaves the end of the file as it was, with a newline or without.
  return edit.side === "after"
    ? insert((anchor.at(-1) as Line).end, eol + eol + block)
    : insert((anchor[0] as Line).start, block + eol + eol);
}

/**
 * The file without the edit's lines and the blank line that came with them, whatever else has changed since.
 * Null unless those lines are there exactly once, as written.
 */
export function revertEdit(bytes: Uint8Array, edit: Edit): Uint8Array | null {
  const lines = linesOf(bytes);
  const [first, ...others] = findLines(lines, edit.lines);
  if (first === undefined || others.length > 0) return null;
  const last = first + edit.lines.length - 1;
  const remove = (start: number, end: number): Uint8Array => spliceBytes(bytes, start, end, new Uint8Array());

  const above = lines[first - (lines[first - 1]?.text === "" && first > 1 ? 2 : 1)];
  if (above && edit.side === "after") return remove(above.end, (lines[last] as Line).end);
  const below = lines[last + (lines[last + 1]?.text === "" ? 2 : 1)];
  return remove((lines[first] as Line).start, below?.start ?? bytes.length);
}

/** The fewest lines from one end of the file that occur in it only once. */
export function anchorAt(bytes: Uint8Array, end: "top" | "bottom"): string[] {
  const lines = linesOf(bytes);
  const texts = lines.map((line) => line.text);
  for (let length = 1; length < texts.length; length *= 2) {
    const anchor = end === "top" ? texts.slice(0, length) : texts.slice(-length);
    if (anchor.some((text) => text.trim() !== "") && findLines(lines, anchor).length === 1) return anchor;
  }
  return texts;
}
