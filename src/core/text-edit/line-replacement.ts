import { REDACTED } from "../redact/mark.js";
import { redact } from "../redact/redact.js";
import {
  findAnchor,
  findLandmarks,
  fingerprintOf,
  fingerprintsOf,
  type Landmark,
  landmarksAround,
  placesOf,
} from "./fingerprints.js";
import { findLines, type Line, lineEndingOf, linesOf, NEWLINE, RETURN, spliceBytes } from "./lines.js";

/** Whole lines of a file to replace, or to delete if `lines` is empty. */
export interface LineReplacement {
  readonly path: string;
  /** The fingerprints of the old lines, and of as many neighbours as tell them from a copy. */
  readonly anchor: readonly string[];
  readonly side: "instead";
  /** How many of the anchor's lines stand above the old ones. */
  readonly above: number;
  readonly oldLines: readonly string[];
  readonly lines: readonly string[];
  /** Where the old lines go back, once the file has changed in other ways. */
  readonly landmarks: readonly Landmark[];
}

/** The edit that puts `lines` in the place of `count` lines, from the one with the index `first`. */
export function lineReplacement(
  path: string,
  bytes: Uint8Array,
  { first, count }: { readonly first: number; readonly count: number },
  lines: readonly string[],
): LineReplacement {
  const file = linesOf(bytes);
  if (first < 0 || count < 1 || first + count > file.length) throw new RangeError(`${path} has no such lines.`);
  const before = fingerprintsOf(file);
  const after = before.toSpliced(first, count, ...lines.map(fingerprintOf));
  const anchorWith = (margin: number): string[] => before.slice(Math.max(first - margin, 0), first + count + margin);
  // An anchor that is gone afterwards also tells whether the edit has been made.
  const isTelling = (anchor: string[]): boolean =>
    anchor.length === before.length || (placesOf(anchor, before).length === 1 && placesOf(anchor, after).length === 0);
  let margin = 0;
  while (!isTelling(anchorWith(margin))) margin = 2 * margin + 1;
  const oldLines = file.slice(first, first + count).map(({ text }) => text);
  const holdsSecret = redact(oldLines.join("\n")) !== oldLines.join("\n");
  return {
    path,
    anchor: anchorWith(margin),
    side: "instead",
    above: Math.min(margin, first),
    // The gate blocks such an edit, but only once it is stored.
    oldLines: holdsSecret ? oldLines.map(() => REDACTED) : oldLines,
    lines,
    landmarks: landmarksAround(after, first, lines.length),
  };
}

/** The file with the edit made, or null unless its anchor occurs exactly once. Every other byte stays. */
export function applyLineReplacement(bytes: Uint8Array, edit: LineReplacement): Uint8Array | null {
  const [place, another] = findAnchor(linesOf(bytes), edit.anchor);
  if (place === undefined || another !== undefined) return null;
  return spliceLines(bytes, place + edit.above, edit.oldLines.length, edit.lines);
}

export function hasLineReplacement(bytes: Uint8Array, { anchor, above, oldLines, lines }: LineReplacement): boolean {
  const file = linesOf(bytes);
  const result = anchor.toSpliced(above, oldLines.length, ...lines.map(fingerprintOf));
  // An edit that only adds to a short file leaves its anchor in place.
  if (placesOf(anchor, result).length > 0) return findAnchor(file, result).length > 0;
  return findAnchor(file, anchor).length === 0 && (lines.length === 0 || findLines(file, lines).length > 0);
}

/** The file with the old lines back and every later change kept. Null unless both they and their place are certain. */
export function revertLineReplacement(bytes: Uint8Array, edit: LineReplacement): Uint8Array | null {
  if (!hasLineReplacement(bytes, edit) || !knowsOldLines(edit)) return null;
  const [first] = findLandmarks(linesOf(bytes), edit.landmarks);
  return first === undefined ? null : spliceLines(bytes, first, edit.lines.length, edit.oldLines);
}

/** False once redaction has changed the old lines, or if they held bytes that are not UTF-8. */
export function knowsOldLines({ anchor, above, oldLines }: LineReplacement): boolean {
  return oldLines.every((text, at) => fingerprintOf(text) === anchor[above + at] && !text.includes("\ufffd"));
}

/** As `Array.splice`, on lines. One that goes takes its line ending with it, and new ones get the file's own. */
function spliceLines(bytes: Uint8Array, first: number, count: number, texts: readonly string[]): Uint8Array {
  const lines = linesOf(bytes);
  const eol = lineEndingOf(bytes);
  const startOf = (index: number): number => lines[index]?.start ?? bytes.length;
  const splice = (start: number, end: number, text: string): Uint8Array => {
    // Straight after a lone carriage return, a line feed would only complete it.
    const wouldJoinEndings = bytes[start - 1] === RETURN && (text === "" ? bytes[end] === NEWLINE : text[0] === "\n");
    return spliceBytes(bytes, start, end, new TextEncoder().encode(wouldJoinEndings ? `\n${text}` : text));
  };
  if (texts.length === 0) return splice(startOf(first), startOf(first + count), "");
  const text = texts.join(eol);
  if (count > 0) {
    const { end } = lines[first + count - 1] as Line;
    // An empty last line exists only if it has an ending.
    return splice(startOf(first), end, end === bytes.length && texts.at(-1) === "" ? text + eol : text);
  }
  const lacksEnding = first === lines.length && lines.at(-1)?.end === bytes.length;
  return splice(startOf(first), startOf(first), `${lacksEnding ? eol : ""}${text}${eol}`);
}
