import { fingerprintsOf, placesOf } from "./edit.js";
import { type Line, linesOf } from "./lines.js";
import { findText, type Replacement, replaceSpan, type Span } from "./replacement.js";

/** Where a replacement was made, in terms that outlast other changes to the file and hold none of its text. */
export interface Site {
  /** Runs of lines that took in the new text, occurred once, and were not there before. Widest first. */
  readonly landmarks: readonly Landmark[];
  /** The new text's offset in its first line. */
  readonly column: number;
}

interface Landmark {
  readonly fingerprints: readonly string[];
  /** How many of them stand above the new text. */
  readonly above: number;
}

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
  const [old, fresh] = [fingerprintsOf(linesOf(before)), fingerprintsOf(lines)];
  const landmarks = CONTEXTS.map(([above, below]) => ({
    fingerprints: fresh.slice(Math.max(first - above, 0), last + 1 + below),
    above: Math.min(above, first),
  })).filter(
    ({ fingerprints }) => placesOf(fingerprints, fresh).length === 1 && placesOf(fingerprints, old).length === 0,
  );
  return { landmarks, column: start - (lines[first] as Line).start };
}

/** The file with the old text back and every later change kept. Null unless the new text is surely at its site. */
export function revertReplacement(bytes: Uint8Array, { find, replace }: Replacement, site: Site): Uint8Array | null {
  const lines = linesOf(bytes);
  const prints = fingerprintsOf(lines);
  for (const { fingerprints, above } of site.landmarks) {
    const [place, another] = placesOf(fingerprints, prints);
    if (place === undefined || another !== undefined) continue;
    const start = (lines[place + above] as Line).start + site.column;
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
