import { count } from "../../core/model/text.js";

/** The bytes that each part may take. With the page's own code they come to less than 10 MB. */
export const SIZE_BUDGET = {
  counts: 5_000_000,
  clusters: 1_200_000,
  examples: 2_000_000,
  lookalikes: 100_000,
  fixes: 700_000,
  trials: 200_000,
  learning: 200_000,
  ledger: 150_000,
};

export type SizeBudget = typeof SIZE_BUDGET;

/** JSON that is safe inside a script element, and has no mark that could reorder the text of a command or a diff. */
export function serialise(value: unknown): string {
  return JSON.stringify(value)
    .replaceAll("<", "\\u003c")
    .replace(/[\u202a-\u202e\u2066-\u2069]/g, "\uFFFD");
}

export function bytesOf(value: unknown): number {
  return Buffer.byteLength(serialise(value)) + 1;
}

/** Describes items in order until the next would not fit. */
export function asManyAsFit<Item, Described>(
  items: Iterable<Item>,
  bytes: number,
  describe: (item: Item) => Described,
): Described[] {
  const kept: Described[] = [];
  let left = bytes;
  for (const item of items) {
    const described = describe(item);
    left -= bytesOf(described);
    if (left < 0) break;
    kept.push(described);
  }
  return kept;
}

/** Such as "12 older fixes.", or nothing if all were kept. */
export function shortfall(all: number, kept: number, noun: string, plural?: string): string[] {
  return all > kept ? [`${count(all - kept, noun, plural)}.`] : [];
}
