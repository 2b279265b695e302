import { requiredLiterals } from "./literals.js";

/** A literal is looked up by its rarest four characters. */
const WORD_LENGTH = 4;
const HASH_BITS = 16;
/** Characters are folded to 64, which folds case and confuses others: that only costs a pattern being tried in vain. */
const KEPT_BITS = 0x5f;
const EVERY_CHARACTER = [...Array(128).keys()].filter((code) => (code & KEPT_BITS) === code);
const NONE: ReadonlySet<RegExp> = new Set();

const COMMONEST_FIRST = " etraoinsl/cdu.pm:-fhg\n";
/** How common each character is, by its code. Literals are ASCII. */
const COMMONNESS = new Uint8Array(128);
for (const [rank, character] of [...COMMONEST_FIRST].entries())
  COMMONNESS[character.charCodeAt(0)] = COMMONEST_FIRST.length - rank;

interface Entry {
  readonly literal: string;
  /** Where its look-up word starts in the literal. */
  readonly offset: number;
  readonly pattern: RegExp;
}

/**
 * Tells, in one pass over a text, which of many patterns could match it. Nearly all text matches none, so hardly any
 * pattern has to be run, or even compiled. It is worked out from the patterns, so it never hides a match.
 * Redaction depends on that: a pattern skipped by mistake would leak a secret.
 */
export class RegexPrefilter {
  private readonly isTaken = new Uint8Array(2 ** HASH_BITS);
  private readonly entries = new Map<number, Entry[]>();
  /** The patterns with no required literal, which are always tried. */
  private readonly always: ReadonlySet<RegExp>;

  constructor(patterns: Iterable<RegExp>) {
    const always = new Set<RegExp>();
    for (const pattern of patterns) {
      const literals = requiredLiterals(pattern);
      if (literals.some(({ length }) => length < WORD_LENGTH - 1)) always.add(pattern);
      else for (const literal of literals) this.add({ literal, offset: rarestWordIn(literal), pattern });
    }
    this.always = always.size > 0 ? always : NONE;
  }

  candidates(text: string): ReadonlySet<RegExp> {
    let found: Set<RegExp> | undefined;
    for (let start = nextHit(text, 0, this.isTaken); start >= 0; start = nextHit(text, start + 1, this.isTaken)) {
      const entries = this.entries.get(hashOf(wordAt(text, start))) as Entry[];
      for (let index = 0; index < entries.length; index++) {
        const { literal, offset, pattern } = entries[index] as Entry;
        if (standsAt(literal, text, start - offset)) found = (found ?? new Set(this.always)).add(pattern);
      }
    }
    return found ?? this.always;
  }

  private add(entry: Entry): void {
    const word = wordAt(entry.literal, entry.offset);
    for (const ending of entry.literal.length < WORD_LENGTH ? EVERY_CHARACTER : [0]) {
      const hash = hashOf(word | ending);
      this.isTaken[hash] = 1;
      const known = this.entries.get(hash);
      if (!known) this.entries.set(hash, [entry]);
      else if (known.at(-1) !== entry) known.push(entry);
    }
  }
}

function rarestWordIn(literal: string): number {
  let [best, lowest, score] = [0, Number.POSITIVE_INFINITY, 0];
  for (let end = 0; end < literal.length; end++) {
    score += COMMONNESS[literal.charCodeAt(end)] as number;
    if (end >= WORD_LENGTH) score -= COMMONNESS[literal.charCodeAt(end - WORD_LENGTH)] as number;
    if (end < WORD_LENGTH - 1 || score >= lowest) continue;
    best = end + 1 - WORD_LENGTH;
    lowest = score;
  }
  return best;
}

/** Where the next word starts whose hash is taken, or -1. The last may end one past the text, as a short literal does. */
function nextHit(text: string, from: number, isTaken: Uint8Array): number {
  let word = wordAt(text, from);
  for (let next = from + WORD_LENGTH; next <= text.length + 1; next++) {
    if (isTaken[Math.imul(word, 0x9e3779b1) >>> (32 - HASH_BITS)] === 1) return next - WORD_LENGTH;
    word = (word << 8) | (next < text.length ? text.charCodeAt(next) & KEPT_BITS : 0);
  }
  return -1;
}

function wordAt(text: string, start: number): number {
  let word = 0;
  for (let index = start; index < start + WORD_LENGTH; index++)
    word = (word << 8) | (index < text.length ? text.charCodeAt(index) & KEPT_BITS : 0);
  return word;
}

function hashOf(word: number): number {
  return Math.imul(word, 0x9e3779b1) >>> (32 - HASH_BITS);
}

function standsAt(literal: string, text: string, start: number): boolean {
  if (start < 0 || start + literal.length > text.length) return false;
  for (let index = 0; index < literal.length; index++) {
    if (((literal.charCodeAt(index) ^ text.charCodeAt(start + index)) & KEPT_BITS) !== 0) return false;
  }
  return true;
}
