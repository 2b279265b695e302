import { distinct } from "../../core/model/collections.js";

interface OverlapGroup<Item> {
  readonly order: number;
  readonly words: ReadonlySet<string>;
  readonly items: [Item, ...Item[]];
}

/** So that 0.7 × 10 counts as 7. */
const ROUNDING = 1e-9;

/**
 * Each item joins the group whose first item it is most like, if their words' Jaccard index reaches `threshold`, or
 * else starts one. So no chain of small steps joins unlike things. Two sets that are that alike must share one of the
 * rarest few words of each, and only those are looked up. `wordsOf` gives no word twice.
 */
export function groupByOverlap<Item>(
  items: readonly Item[],
  wordsOf: (item: Item) => readonly string[],
  threshold: number,
): [Item, ...Item[]][] {
  const uses = new Map<string, number>();
  for (const item of items) for (const word of wordsOf(item)) uses.set(word, (uses.get(word) ?? 0) + 1);
  const byRarity = (a: string, b: string): number => (uses.get(a) ?? 0) - (uses.get(b) ?? 0) || (a < b ? -1 : 1);

  const groups: OverlapGroup<Item>[] = [];
  const byWord = new Map<string, OverlapGroup<Item>[]>();
  for (const item of items) {
    const words = wordsOf(item).toSorted(byRarity);
    const rarest = words.slice(0, words.length - Math.ceil(threshold * words.length - ROUNDING) + 1);
    const [nearest] = distinct(rarest.flatMap((word) => byWord.get(word) ?? []))
      .map((group) => ({ group, index: jaccardIndex(words, group.words) }))
      .filter(({ index }) => index >= threshold)
      .sort((a, b) => b.index - a.index || a.group.order - b.group.order);
    if (nearest) {
      nearest.group.items.push(item);
      continue;
    }
    const group: OverlapGroup<Item> = { order: groups.length, words: new Set(words), items: [item] };
    groups.push(group);
    for (const word of rarest) byWord.get(word)?.push(group) ?? byWord.set(word, [group]);
  }
  return groups.map((group) => group.items);
}

function jaccardIndex(a: readonly string[], b: ReadonlySet<string>): number {
  const shared = a.filter((word) => b.has(word)).length;
  return shared / (a.length + b.size - shared);
}
