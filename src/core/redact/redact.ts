import { once } from "../model/collections.js";
import { RegexPrefilter } from "../patterns/prefilter.js";
import { ASSIGNMENTS } from "./assignments.js";
import type { Finder } from "./finder.js";
import { HINTS } from "./hints.js";
import { KUBERNETES } from "./kubernetes.js";
import { REDACTED } from "./mark.js";
import { PREFIX_RULES } from "./prefix-rules.js";
import { PROGRAMS } from "./programs.js";
import { SENTENCES } from "./sentences.js";
import { TOKEN_RULES } from "./token-rules.js";
import { UNNAMED } from "./unnamed.js";
import { matchFrom } from "./values.js";

/** Removing one secret can bring another into a pattern's reach. Only a text that is built to do so needs more. */
const MAX_PASSES = 6;

const FINDERS: readonly Finder[] = [...TOKEN_RULES, KUBERNETES, ...PROGRAMS, ...PREFIX_RULES, ...ASSIGNMENTS];

export const PATTERNS: readonly RegExp[] = FINDERS.map(({ pattern }) => pattern);

/** Finders in the order that they run, with a prefilter of their patterns. */
type Rules = () => readonly [readonly Finder[], RegexPrefilter];

const rulesOf = (finders: readonly Finder[]): Rules =>
  once(() => [finders, new RegexPrefilter(finders.map(({ pattern }) => pattern))]);
const MARKED = rulesOf(FINDERS);
const FREE_TEXT = rulesOf([...FINDERS, ...HINTS, ...SENTENCES, ...UNNAMED]);

/** Removes the keys, tokens and passwords that a name, a prefix or a syntax marks. Redacting twice changes nothing more. */
export function redact(text: string): string {
  return withoutSecrets(text, MARKED);
}

/** A failed call's output is redacted to be judged, and at once again to be stored. */
let last = { text: "", redacted: "" };

/**
 * For prompts, commands and output: also removes what only looks like a secret. That would be too much for a project's
 * file or a client's record, where random text is usually data.
 */
export function redactFreeText(text: string): string {
  if (text !== last.text) last = { text, redacted: withoutSecrets(text, FREE_TEXT) };
  return last.redacted;
}

/** The secrets that `redactFreeText` would remove, or else `redact`. */
export function secretsIn(text: string, { isFreeText = true } = {}): string[] {
  const secrets: string[] = [];
  withoutSecrets(text, isFreeText ? FREE_TEXT : MARKED, secrets);
  return secrets;
}

function withoutSecrets(text: string, rules: Rules, removed: string[] = []): string {
  const [finders, prefilter] = rules();
  let current = text;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const candidates = prefilter.candidates(current);
    if (candidates.size === 0) return current;
    const next = finders.reduce(
      (rest, finder) => (candidates.has(finder.pattern) ? removeSecrets(rest, finder, removed) : rest),
      current,
    );
    if (next === current) return current;
    current = next;
  }
  return REDACTED;
}

function removeSecrets(text: string, { pattern, findSecret }: Finder, removed: string[]): string {
  let result = "";
  let copied = 0;
  let match = matchFrom(pattern, text, 0);
  while (match) {
    const secret = findSecret(text, match);
    if (secret) {
      removed.push(secret.text);
      // One that is read backwards may reach into the one before.
      if (secret.start >= copied) result += text.slice(copied, secret.start) + REDACTED;
      copied = Math.max(copied, secret.start + secret.text.length);
    }
    match = matchFrom(pattern, text, Math.max(copied, match.index + match[0].length));
  }
  return result + text.slice(copied);
}
