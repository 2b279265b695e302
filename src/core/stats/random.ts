import { hashBytes } from "../model/hash.js";

/** Numbers spread evenly from 0 up to 1. The same seed gives the same sequence. */
export function seededRandom(seed: string): () => number {
  // Chris Doty-Humphrey's sfc32, whose state is four words of the seed's hash.
  const words = hashBytes(seed).slice(-32).match(/.{8}/g) ?? [];
  let [a = 0, b = 0, c = 0, counter = 0] = words.map((word) => Number.parseInt(word, 16));
  return () => {
    const next = (a + b + counter++) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + next) | 0;
    return (next >>> 0) / 2 ** 32;
  };
}

export function shuffled<Item>(items: readonly Item[], random: () => number): Item[] {
  return items
    .map((item) => ({ item, key: random() }))
    .sort((x, y) => x.key - y.key)
    .map(({ item }) => item);
}
