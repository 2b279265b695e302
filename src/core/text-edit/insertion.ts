import { findAnchor } from "./fingerprints.js";
import { findLines, type Line, lineEndingOf, linesOf, NEWLINE, RETURN, spliceBytes } from "./lines.js";
import { blocksIn, findMarker, scanMarkdown } from "./markers.js";

/** Lines to add to a file, beside lines that it already has. */
export interface Insertion {
  readonly path: string;
  /** The fingerprints of lines that must occur exactly once. If there are none, the new lines go at the end. */
  readonly anchor: readonly string[];
  readonly side: "before" | "after";
  readonly lines: readonly string[];
}

/** The file with the edit made, or null unless its anchor occurs exactly once. Every existing byte stays. */
export function applyInsertion(bytes: Uint8Array, edit: Insertion): Uint8Array | null {
  const lines = linesOf(bytes);
  const eol = lineEndingOf(bytes);
  const block = edit.lines.join(eol);
  const insert = (at: number, text: string): Uint8Array => spliceBytes(bytes, at, at, new TextEncoder().encode(text));

  if (edit.anchor.length === 0 && lines.length === 0) return insert(bytes.length, block + eol);
  const [first, ...others] = edit.anchor.length === 0 ? [lines.length - 1] : findAnchor(lines, edit.anchor);
  if (first === undefined || others.length > 0) return null;
  const anchor = lines.slice(first, first + Math.max(edit.anchor.length, 1));
  const { end } = anchor.at(-1) as Line;
  // Straight after a lone carriage return, a line feed would only complete it.
  const lead = eol === "\n" && bytes[end - 1] === RETURN ? "\r\n" : eol;
  // Going in ahead of the anchor's own line ending leaves the end of the file as it was, with a newline or without.
  return edit.side === "after" ? insert(end, lead + eol + block) : insert((anchor[0] as Line).start, block + eol + eol);
}

/**
 * The file without the edit's lines and the blank line that came with them, whatever else has changed since.
 * Null unless those lines are there exactly once, as written.
 */
export function revertInsertion(bytes: Uint8Array, edit: Insertion): Uint8Array | null {
  const lines = linesOf(bytes);
  const { quoted } = scanMarkdown(lines);
  const [first, ...others] = findLines(lines, edit.lines).filter((at) => !quoted[at]);
  if (first === undefined || others.length > 0) return null;
  const last = first + edit.lines.length - 1;
  const remove = (start: number, end: number): Uint8Array => spliceBytes(bytes, start, end, new Uint8Array());

  const gap = lines[first - 1]?.text === "" && first > 1 ? first - 1 : first;
  const [above, { end }] = [lines[gap - 1], lines[last] as Line];
  if (above && edit.side === "after") {
    const wouldJoinEndings = bytes[above.end - 1] === RETURN && bytes[end] === NEWLINE;
    return wouldJoinEndings ? remove((lines[gap] as Line).start, end + 1) : remove(above.end, end);
  }
  const below = lines[last + (lines[last + 1]?.text === "" ? 2 : 1)];
  return remove((lines[first] as Line).start, below?.start ?? bytes.length);
}

/** The index of the line that opens the edit's block, or -1 if the file does not have it. */
export function findBlock(lines: readonly Line[], edit: Pick<Insertion, "lines">): number {
  return findMarker(lines, edit.lines[0]);
}

/** The lines of the edit's block as the file has them now, markers included. Null unless it has both markers. */
export function currentBlock(lines: readonly Line[], edit: Pick<Insertion, "lines">): string[] | null {
  const begin = findMarker(lines, edit.lines[0]);
  const end = blocksIn(lines).find((block) => block.begin === begin)?.end;
  return end ? lines.slice(begin, end + 1).map(({ text }) => text) : null;
}

/** What a block says, however a formatter has wrapped, spaced or bulleted it. */
export function wordingOf(block: readonly string[]): string {
  return block
    .slice(1, -1)
    .join(" ")
    .replace(/\s+/g, " ")
    .trim()
    .replace(/^[-*+](?: |$)/, "");
}
