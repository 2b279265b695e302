import { isStandIn } from "./placeholders.js";
import { matchFrom, readWord, type Value } from "./values.js";

/** One kind of secret. The prefilter goes by `pattern`, so each of its alternatives needs a rare literal. */
export interface Finder {
  readonly pattern: RegExp;
  findSecret(text: string, match: RegExpExecArray): Value | null;
}

type Test = (value: Value) => boolean;

/** A command goes on in the next line, perhaps inside JSON, and not with another option. */
const CONTINUATION = /(?<= )\\(?:\r?\n|\\\\n)[ \t]{0,80}(?![\s-])/y;

/** `pattern` ends where the secret would start. */
export function secretAfter(pattern: RegExp, isSecret: Test, read = readWord): Finder {
  return {
    pattern,
    findSecret(text: string, match: RegExpExecArray): Value | null {
      const end = match.index + match[0].length;
      const value = read(text, end + (matchFrom(CONTINUATION, text, end)?.[0].length ?? 0));
      return !isStandIn(value) && isSecret(value) ? value : null;
    },
  };
}

/** The secret is the pattern's `secret` group, for which it needs the flag `d`, or its whole match where it has none. */
export function secretMatching(pattern: RegExp, isSecret: Test = () => true): Finder {
  return {
    pattern,
    findSecret(text: string, match: RegExpExecArray): Value | null {
      const [start, end] = match.indices?.groups?.secret ?? [match.index, match.index + match[0].length];
      const value = { start, text: text.slice(start, end), quote: "" };
      return !isStandIn(value) && isSecret(value) ? value : null;
    },
  };
}
