import { findLandmarks, fingerprintsOf, type Landmark, landmarksAround, placesOf } from "./fingerprints.js";
import { type Line, lineEndingOf, linesOf, NEWLINE, RETURN, spliceBytes } from "./lines.js";

/** Text to swap in a file. An empty `find` creates the file. */
export interface Replacement {
  /** Absolute. */
  readonly path: string;
  readonly find: string;
  readonly replace: string;
}

/** Where a text stands in a file's bytes. */
export interface ByteRange {
  readonly start: number;
  readonly end: number;
}

/** Where a replacement was made, in terms that outlast other changes to the file and hold none of its text. */
export interface ReplacementSite {
  /** Only those that the file did not have before. Widest first. */
  readonly landmarks: readonly Landmark[];
  /** The new text's offset in its first line. */
  readonly column: number;
}

/**
 * The file with the swap made, or null unless `find` occurs exactly once. Every other byte stays. A newline in either
 * text stands for the file's own line ending.
 */
export function applyReplacement(bytes: Uint8Array, { find, replace }: Replacement): Uint8Array | null {
  const [span, another] = findText(bytes, find);
  return span === undefined || another !== undefined ? null : replaceSpan(bytes, span, replace);
}

function replaceSpan(bytes: Uint8Array, span: ByteRange, replace: string): Uint8Array {
  // In a file with mixed endings, those of the line itself count.
  const eol = lineEndingOf(bytes.includes(NEWLINE, span.start) ? bytes.subarray(span.start) : bytes);
  return spliceBytes(bytes, span.start, span.end, new TextEncoder().encode(replace.replace(/\r?\n/g, eol)));
}

/** The first two places of a text, overlapping or not, whichever line endings it and the file have. */
export function findText(bytes: Uint8Array, text: string): ByteRange[] {
  const lineEnd = lineEndingOf(bytes) === "\r" ? /\r\n?/g : /\r\n/g;
  const haystack = searchable(bytes, lineEnd);
  const needle = searchable(new TextEncoder().encode(text), lineEnd);
  // The mark at the start of a file is no part of its text.
  const first = needle === "" ? -1 : haystack.indexOf(needle, haystack.startsWith("\xef\xbb\xbf") ? 3 : 0);
  const offsets = first < 0 ? [] : [first, haystack.indexOf(needle, first + 1)].filter((offset) => offset >= 0);
  return offsets.map((offset) => ({ start: byteAt(bytes, offset), end: byteAt(bytes, offset + needle.length) }));
}

/** One character for each byte, so that bytes that are not UTF-8 keep their places, and a newline for a line end. */
function searchable(bytes: Uint8Array, lineEnd: RegExp): string {
  let text = "";
  for (let at = 0; at < bytes.length; at += 8192) text += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return text.replace(lineEnd, "\n");
}

function byteAt(bytes: Uint8Array, offset: number): number {
  let at = 0;
  for (let seen = 0; seen < offset; seen++) at += bytes[at] === RETURN && bytes[at + 1] === NEWLINE ? 2 : 1;
  return at;
}

/** Whether two replacements make the same change, however much of the text around it each one quotes. */
export function isSameReplacement(one: Replacement, other: Replacement): boolean {
  const growthOf = ({ find, replace }: Replacement): number => replace.length - find.length;
  if (one.path !== other.path || growthOf(one) !== growthOf(other)) return false;
  if (one.find === other.find) return one.replace === other.replace;
  return agreeWhereTheyOverlap(one, other) || agreeWhereTheyOverlap(other, one);
}

/** Tries each place in the first's text at which the second's could begin. */
function agreeWhereTheyOverlap(first: Replacement, second: Replacement): boolean {
  if (second.find === "") return false;
  for (let at = 0; at < first.find.length; at++) {
    const overlap = first.find.slice(at, at + second.find.length);
    if (!second.find.startsWith(overlap)) continue;
    // That one text ends in the letters with which the other begins is no sign that they stand at one place.
    const isContained = overlap === second.find || overlap === first.find;
    if (!isContained && (splitsWord(first.find, at) || splitsWord(second.find, overlap.length))) continue;
    const byFirst = first.replace + second.find.slice(overlap.length);
    const bySecond = first.find.slice(0, at) + second.replace + first.find.slice(at + overlap.length);
    if (byFirst === bySecond) return true;
  }
  return false;
}

function splitsWord(text: string, at: number): boolean {
  return /\w\w/.test(text.charAt(at - 1) + text.charAt(at));
}

export function siteOf(before: Uint8Array, after: Uint8Array, { find }: Replacement): ReplacementSite {
  const { start, end: oldEnd } = findText(before, find)[0] as ByteRange;
  const end = oldEnd + after.length - before.length;
  const lines = linesOf(after);
  const first = lines.findLastIndex((line) => line.start <= start);
  if (first < 0) return { landmarks: [], column: 0 };
  const last = Math.max(
    first,
    lines.findLastIndex((line) => line.start < end),
  );
  const old = fingerprintsOf(linesOf(before));
  const landmarks = landmarksAround(fingerprintsOf(lines), first, last + 1 - first).filter(
    ({ fingerprints }) => placesOf(fingerprints, old).length === 0,
  );
  return { landmarks, column: start - (lines[first] as Line).start };
}

/** The file with the old text back and every later change kept. Null unless the new text is surely at its site. */
export function revertReplacement(
  bytes: Uint8Array,
  { find, replace }: Replacement,
  site: ReplacementSite,
): Uint8Array | null {
  const lines = linesOf(bytes);
  for (const first of findLandmarks(lines, site.landmarks)) {
    const start = (lines[first] as Line).start + site.column;
    const [span] = replace === "" ? [{ start: 0, end: 0 }] : findText(bytes.subarray(start), replace);
    if (span?.start === 0 && start <= bytes.length) return replaceSpan(bytes, { start, end: start + span.end }, find);
  }
  return null;
}

/** Whether the file reads as before the replacement: the old text is there, and the new one only as a part of it. */
export function isReverted(bytes: Uint8Array, { find, replace }: Replacement): boolean {
  const [span, another] = findText(bytes, find);
  if (span === undefined || another !== undefined) return false;
  return find.includes(replace) || findText(bytes, replace).length === 0;
}
