/** Parts of patterns that also fit text inside JSON, where quotes and line breaks are escaped. */

export const QUOTE = String.raw`\\{0,7}["']`;
export const BREAK = String.raw`(?:\r?\n|\\n)`;
export const SPACE = String.raw`(?:\s|\\[nrt])`;

/** Not inside a word, though an escape such as `\n`, `%3D`, a colour code or a diff's minus may come just before. */
export const WORD_START = String.raw`(?:(?<![\w-])|(?<=(?:\\[nrt]|(?<![\w-]))-|\\[nrt]|%[\dA-F]{2}|\[[\d;]{0,12}m))`;

export function anyOf(sources: readonly (string | RegExp)[], flags = ""): RegExp {
  return new RegExp(sources.map((each) => (typeof each === "string" ? each : each.source)).join("|"), flags);
}

/** One of `words` at a word's start. That is tested afterwards, so that the search can skip ahead to their letters. */
export function atWordStart(words: string): string {
  return `(?:${words})(?<=${WORD_START}(?:${words}))`;
}
