import { fingerprintsOf, placesOf } from "./edit.js";
import { type Line, linesOf } from "./lines.js";
import { findText, type Replacement, replaceSpan, type Span } from "./replacement.js";

/** Where a replacement was made, in terms that outlast other changes to the file and hold none of its text. */
export interface Site {
  /** Only those that the file did not have before. Widest first. */
  readonly landmarks: readonly Landmark[];
  /** The new text's offset in its first line. */
  readonly column: number;
}

/** A run of lines that occurred once in the edited file, around or beside the edit. */
export interface Landmark {
  readonly fingerprints: readonly string[];
  /** How many of them stand above the new text. */
  readonly above: number;
}

/** How many lines a landmark takes in above and below the edit. */
const CONTEXTS = [
  [3, 3],
  [1, 1],
  [3, 0],
  [0, 3],
  [1, 0],
  [0, 1],
  [0, 0],
] as const;

export function siteOf(before: Uint8Array, after: Uint8Array, { find }: Replacement): Site {
  const { start, end: oldEnd } = findText(before, find)[0] as Span;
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

/** The landmarks for `count` new lines from the index `first`, widest first. `prints` are those of the edited file. */
export function landmarksAround(prints: readonly string[], first: number, count: number): Landmark[] {
  return CONTEXTS.map(([above, below]) => ({
    fingerprints: prints.slice(Math.max(first - above, 0), first + count + below),
    above: Math.min(above, first),
  })).filter(({ fingerprints }) => fingerprints.length > 0 && placesOf(fingerprints, prints).length === 1);
}

/** The index of the edit's first line, by each landmark that still occurs exactly once. */
export function findLandmarks(lines: readonly Line[], landmarks: readonly Landmark[]): number[] {
  const prints = fingerprintsOf(lines);
  return landmarks.flatMap(({ fingerprints, above }) => {
    const [place, another] = placesOf(fingerprints, prints);
    return place === undefined || another !== undefined ? [] : place + above;
  });
}

/** The file with the old text back and every later change kept. Null unless the new text is surely at its site. */
export function revertReplacement(bytes: Uint8Array, { find, replace }: Replacement, site: Site): Uint8Array | null {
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
