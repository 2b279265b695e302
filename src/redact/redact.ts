import { once } from "../model/collections.js";
import { Sieve } from "../model/sieve.js";
import { ASSIGNMENTS } from "./assignments.js";
import type { Finder } from "./finder.js";
import { HINTS } from "./hints.js";
import { KUBERNETES } from "./kubernetes.js";
import { LEADS } from "./leads.js";
import { REDACTED } from "./mark.js";
import { PROGRAMS } from "./programs.js";
import { SENTENCES } from "./sentences.js";
import { SHAPES } from "./shapes.js";
import { UNNAMED } from "./unnamed.js";
import { matchFrom } from "./values.js";

export { REDACTED };

/** Removing one secret can bring another into a pattern's reach. Only a text that is built to do so needs more. */
const MAX_PASSES = 6;

const FINDERS: readonly Finder[] = [...SHAPES, KUBERNETES, ...PROGRAMS, ...LEADS, ...ASSIGNMENTS];
/** These have no literal for the sieve to go by. */
const GUESSES: readonly Finder[] = [...HINTS, ...SENTENCES, ...UNNAMED];

export const PATTERNS: readonly RegExp[] = FINDERS.map(({ pattern }) => pattern);

const sieve = once(() => new Sieve(PATTERNS));

/** Removes the keys, tokens and passwords that a name, a prefix or a syntax marks. Redacting twice changes nothing more. */
export function redact(text: string): string {
  return withoutSecrets(text, []);
}

/** A failed call's output is redacted to be judged, and at once again to be stored. */
let last = { text: "", redacted: "" };

/**
 * For prompts, commands and output: also removes what only looks like a secret. That would be too much for a project's
 * file or a client's record, where random text is usually data.
 */
export function redactFreeText(text: string): string {
  if (text !== last.text) last = { text, redacted: withoutSecrets(text, GUESSES) };
  return last.redacted;
}

/** The secrets that `redactFreeText` would remove, or else `redact`. */
export function secretsIn(text: string, { isFreeText = true } = {}): string[] {
  const secrets: string[] = [];
  withoutSecrets(text, isFreeText ? GUESSES : [], secrets);
  return secrets;
}

/** Removes known secrets wherever they are repeated. */
export function withoutEchoes(text: string, secrets: readonly string[]): string {
  return secrets.filter(isTelling).reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text);
}

/** Whether a secret can be known again by itself. One that could be an ordinary word cannot. */
export function isTelling(secret: string): boolean {
  return !/^(?:.{0,5}|[a-z]{0,12})$/s.test(secret) && !REDACTED.includes(secret);
}

function withoutSecrets(text: string, guesses: readonly Finder[], removed: string[] = []): string {
  let current = text;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const candidates = sieve().candidates(current);
    const marked = candidates.size === 0 ? [] : FINDERS.filter(({ pattern }) => candidates.has(pattern));
    const next = [...marked, ...guesses].reduce((rest, finder) => removeSecrets(rest, finder, removed), current);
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
