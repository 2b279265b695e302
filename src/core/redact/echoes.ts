/**
 * Repetitions of a known secret where nothing marks it. What was taken for a secret may be a name, so the further it is
 * followed from where it was found, the surer its removal has to be.
 */

import { escapeRegExp } from "../model/text.js";
import { RegexPrefilter } from "../patterns/prefilter.js";
import { REDACTED } from "./mark.js";
import { looksRandom } from "./randomness.js";

const SHORTEST_ECHO = 6;
/** A longer one is a key or a block, which is not repeated without what marks it. */
const LONGEST_ECHO = 1_000;
/** A word may follow an escape such as `\n`, or be joined to an option, as in `-pWORD`. */
const NOT_IN_NAME_BEFORE = String.raw`(?<!(?:[\w/@]|\w[.-])(?<!\\[nrt]|\s-[a-z]))`;
const NOT_IN_NAME_AFTER = String.raw`(?![\w/]|[.-]\w)`;

/** For the output of the command that held the secrets. */
export function withoutEchoes(output: string, secrets: readonly string[]): string {
  return secrets.filter(isTelling).reduce((rest, secret) => rest.replaceAll(secret, REDACTED), output);
}

/** Whether a secret can be known again by itself. One that could be an ordinary word cannot. */
export function isTelling(secret: string): boolean {
  return secret.length >= SHORTEST_ECHO && !/^[a-z]{0,12}$/.test(secret) && !REDACTED.includes(secret);
}

/** No name is like it, so any repetition is the secret. */
export function isUnmistakable(secret: string): boolean {
  return looksRandom(secret) || /^(?=.*\d)[\w-]+[!#%^*][\w!#%^*-]*$/.test(secret);
}

/** Finds secrets in other texts than their own. In either case, since a signature may be in lower case. */
export class Echoes {
  private readonly secrets: ReadonlyMap<RegExp, string>;
  private readonly prefilter: RegexPrefilter;

  constructor(secrets: readonly string[]) {
    const followed = secrets.filter(
      (secret) =>
        isTelling(secret) && secret.length <= LONGEST_ECHO && !/^(?:[A-Z][a-z]{1,11}|[A-Z]{1,12})$/.test(secret),
    );
    this.secrets = new Map(followed.map((secret) => [echoOf(secret), secret]));
    this.prefilter = new RegexPrefilter(this.secrets.keys());
  }

  /** Those of the secrets that a text repeats. */
  foundIn(text: string): string[] {
    return this.candidates(text).flatMap((echo) => (without(text, echo) === text ? [] : echo[1]));
  }

  removeFrom(text: string): string {
    return this.candidates(text).reduce(without, text);
  }

  /** The longest first, since one secret may begin with another. */
  private candidates(text: string): [RegExp, string][] {
    return [...this.prefilter.candidates(text)]
      .map((pattern): [RegExp, string] => [pattern, this.secrets.get(pattern) as string])
      .sort(([, a], [, b]) => b.length - a.length);
  }
}

/**
 * The secret, or the start of a word that a title or a message was cut in. One that could be a name is taken only as a
 * word by itself, or before the host of a connection string: not in a longer name, a path or a hash.
 */
function echoOf(secret: string): RegExp {
  const [head, rest] = [secret.slice(0, SHORTEST_ECHO), secret.slice(SHORTEST_ECHO)];
  const echo = `${escapeRegExp(head)}(?:${escapeRegExp(rest)}|[^\\s…]{0,${rest.length}}(?=…))`;
  const asWord = `${NOT_IN_NAME_BEFORE}${echo}${NOT_IN_NAME_AFTER}|(?<=/)${echo}(?=@)`;
  return new RegExp(isUnmistakable(secret) ? echo : asWord, "gi");
}

function without(text: string, [pattern, secret]: [RegExp, string]): string {
  return text.replace(pattern, (echo) => (secret.toLowerCase().startsWith(echo.toLowerCase()) ? REDACTED : echo));
}
