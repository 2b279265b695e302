/** A browser may deny a page its storage, as some do to a local file. The value then lasts as long as the page. */
const kept = new Map<string, string>();

function withStorage<Result>(use: (storage: Storage) => Result): Result | null {
  try {
    return use(localStorage);
  } catch (error) {
    if (error instanceof DOMException) return null;
    throw error;
  }
}

export function remember(key: string, value: string): void {
  kept.set(key, value);
  withStorage((storage) => storage.setItem(key, value));
}

export function remembered(key: string): string | null {
  return kept.get(key) ?? withStorage((storage) => storage.getItem(key));
}
