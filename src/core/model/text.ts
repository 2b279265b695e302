/** What stands in a text for the middle that was left out. */
export const SHORTENED = "\n[…]\n";

/** Shortens `text` to about `limit` characters, keeping both ends: errors tend to sit at one or the other. */
export function clipMiddle(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  return `${text.slice(0, half)}${SHORTENED}${text.slice(-half)}`.toWellFormed();
}

export function clipEnd(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).toWellFormed()}…`;
}

/** `count(1, "call")` is "1 call"; `count(1200, "call")` is "1,200 calls". */
export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${grouped(amount)} ${amount === 1 ? noun : plural}`;
}

/** "1,200". `toLocaleString` would first load the locale's data, which takes a tenth of a short run. */
export function grouped(amount: number): string {
  return String(amount).replace(/(?<!\.\d*)\B(?=(?:\d{3})+(?!\d))/g, ",");
}

/** "a", "a and b", "a, b and c". */
export function listed(items: readonly string[]): string {
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} and ${items.at(-1)}`;
}

/** One shell word that needs no quoting and cannot carry a sentence or markup into an instruction file. */
export function isPlainWord(word: string): boolean {
  return /^[\p{L}\p{N}_@%+=:,./-]{1,100}$/u.test(word);
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

export function singleSpaced(text: string): string {
  return text.trim().replace(/\s+/g, " ");
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
