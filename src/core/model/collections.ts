export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function distinct<Item>(items: Iterable<Item>): Item[] {
  return [...new Set(items)];
}

/** A copy with only these fields. */
export function pick<Source, Key extends keyof Source>(source: Source, ...keys: Key[]): Pick<Source, Key> {
  return Object.fromEntries(keys.map((key) => [key, source[key]])) as Pick<Source, Key>;
}

/** The items in order, at most `size` at a time. */
export function chunksOf<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_none, at) => items.slice(at * size, (at + 1) * size));
}

export function wordSet(words: string): ReadonlySet<string> {
  return new Set(words.split(/\s+/));
}

export function sum<Item>(items: readonly Item[], amountOf: (item: Item) => number): number {
  return items.reduce((total, item) => total + amountOf(item), 0);
}

export function startsWith(words: readonly string[], prefix: readonly string[]): boolean {
  return prefix.every((word, index) => words[index] === word);
}

export function sameWords(a: readonly string[], b: readonly string[]): boolean {
  return a.length === b.length && startsWith(a, b);
}

export function commonPrefix(a: readonly string[], b: readonly string[]): string[] {
  const length = a.findIndex((word, index) => word !== b[index]);
  return a.slice(0, length < 0 ? a.length : length);
}

/** A map that drops its oldest entry to stay within a size. */
export class RecentMap<Key, Value> extends Map<Key, Value> {
  constructor(
    private readonly limit: number,
    entries: Iterable<readonly [Key, Value]> = [],
  ) {
    super();
    for (const [key, value] of entries) this.set(key, value);
  }

  override set(key: Key, value: Value): this {
    if (this.size >= this.limit && !this.has(key)) this.delete(this.keys().next().value as Key);
    return super.set(key, value);
  }
}

/** Remembers the last `limit` results of a pure function. */
export function memoised<Key, Value extends object | string>(
  limit: number,
  compute: (key: Key) => Value,
): (key: Key) => Value {
  return remembering(new RecentMap<Key, Value>(limit), compute);
}

/** Remembers a pure function's result for as long as its argument lives. */
export function memoisedByIdentity<Key extends object, Value extends object | string>(
  compute: (key: Key) => Value,
): (key: Key) => Value {
  return remembering(new WeakMap<Key, Value>(), compute);
}

function remembering<Key, Value>(
  results: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  compute: (key: Key) => Value,
): (key: Key) => Value {
  return (key) => {
    const known = results.get(key);
    if (known !== undefined) return known;
    const result = compute(key);
    results.set(key, result);
    return result;
  };
}

/** Puts off the making of a value until it is first wanted. */
export function once<Value extends object>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => {
    value ??= make();
    return value;
  };
}
