/** Finds places in a file by the hashes of its lines. A fix keeps those and not the text, which may hold a secret. */

import { distinct } from "../model/collections.js";
import { contentId } from "../model/hash.js";
import { type Line, linesOf } from "./lines.js";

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

/** A few lines from one end of the file that occur in it only once. */
export function anchorAt(bytes: Uint8Array, end: "top" | "bottom"): string[] {
  const prints = fingerprintsOf(linesOf(bytes));
  const blank = fingerprintOf("");
  for (let length = 1; length < prints.length; length *= 2) {
    const anchor = end === "top" ? prints.slice(0, length) : prints.slice(-length);
    if (anchor.some((print) => print !== blank) && placesOf(anchor, prints).length === 1) return anchor;
  }
  return prints;
}

/** The line at which the anchor starts, for its first two occurrences at most. */
export function findAnchor(lines: readonly Line[], anchor: readonly string[]): number[] {
  return placesOf(anchor, fingerprintsOf(lines));
}

export function fingerprintOf(line: string): string {
  return contentId("ln", line);
}

export function fingerprintsOf(lines: readonly Line[]): string[] {
  const known = new Map(distinct(lines.map(({ text }) => text)).map((text) => [text, fingerprintOf(text)]));
  return lines.map(({ text }) => known.get(text) as string);
}

/** The first two places of a run of lines. Fingerprints have one length and a prefix, so a text search finds whole lines. */
export function placesOf(anchor: readonly string[], prints: readonly string[]): number[] {
  const [wanted, text] = [anchor.join(""), prints.join("")];
  const first = text.indexOf(wanted);
  const offsets = first < 0 ? [] : [first, text.indexOf(wanted, first + 1)];
  return offsets.flatMap((offset) => (offset < 0 ? [] : offset / (anchor[0]?.length ?? 1)));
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
