import { isStandIn } from "./stand-ins.js";
import { readWord, type Value } from "./values.js";

/** One kind of secret. The sieve goes by `pattern`, so each of its alternatives needs a rare literal. */
export interface Finder {
  readonly pattern: RegExp;
  findSecret(text: string, match: RegExpExecArray): Value | null;
}

type Test = (value: Value) => boolean;

/** `pattern` ends where the secret would start. */
export function lead(pattern: RegExp, isSecret: Test, read = readWord): Finder {
  return {
    pattern,
    findSecret(text: string, match: RegExpExecArray): Value | null {
      const value = read(text, match.index + match[0].length);
      return !isStandIn(value) && isSecret(value) ? value : null;
    },
  };
}

/** The secret is the pattern's `secret` group, for which it needs the flag `d`, or its whole match where it has none. */
export function shape(pattern: RegExp, isSecret: Test = () => true): Finder {
  return {
    pattern,
    findSecret(text: string, match: RegExpExecArray): Value | null {
      const [start, end] = match.indices?.groups?.secret ?? [match.index, match.index + match[0].length];
      const value = { start, text: text.slice(start, end), quote: "" };
      return !isStandIn(value) && isSecret(value) ? value : null;
    },
  };
}
