import { wordSet } from "../../core/model/collections.js";
import type { Nature, Signature } from "../../core/model/signature.js";

/**
 * When two errors that no rule knows are near-identical. Each signature gives a few keys, and two are alike if they
 * share one. That depends on the pair alone, so the order of arrival makes no difference, and no pair is compared.
 */

/** One word of a message may differ only if so many others, which say something, agree. */
const MIN_AGREEING_WORDS = 4;
/** A message must say this much before it means the same from any subcommand. */
const MIN_WORDS_ACROSS_JOBS = 2;

const FILLER = wordSet("- a an the error err fatal warning");
const NEGATIONS = wordSet("no not never cannot can't couldn't don't doesn't didn't isn't won't without");
const BOILERPLATE = wordSet(
  "is are was were be been has have had do does did can could to of in on at for from with by and or it this that " +
    "failed fails failure unable found find missing exit exited code status invalid unknown",
);
/** What follows these says what went wrong, or what is absent: "failed to *read*", "was *refused*", "find *libfoo*". */
const BEFORE_THE_POINT = wordSet("to is are was were find locate load resolve missing unknown invalid such");
const AFTER_THE_POINT = wordSet("not is was missing does");

/** Each thing that has to be installed or set needs a fix of its own. */
const NAMES_A_DEPENDENCY =
  /\b(?:modules?|packages?|librar(?:y|ies)|plugins?|gems?|crates?|dependenc(?:y|ies)|extensions?|binary|executable|driver|header|variable|(?:sub)?command not|installed|required|requires)\b/i;
/** A flag, a constant, an error's code or an exception's name. */
const IS_A_TERM = /^(?:--?[a-zA-Z].*|[A-Z][A-Z\d_]{3,}|\w+(?:Error|Exception))$/;
/** A placeholder, a clipped word, or a name such as `feature-login` and `app.config`. */
const IS_A_VALUE = /[<…\d]|\w[-_./@:=]\w/;
const RUNS_A_SCRIPT = /^\S+ (?:-m |run\b|exec\b|\S*\.)/;

const TOKEN = /[-<\p{L}\p{N}_](?:\S*[>…\p{L}\p{N}_])?/gu;
const REMEMBERED_TOKENS = 10_000;

/** What a token is, wherever it stands. */
interface Token {
  readonly hash: number;
  readonly isFiller: boolean;
  readonly isValue: boolean;
  readonly isTelling: boolean;
  readonly isTerm: boolean;
  readonly pinsNext: boolean;
  readonly pinsPrevious: boolean;
}

interface Word {
  readonly hash: number;
  readonly isTelling: boolean;
  /** It may never differ. */
  readonly isPinned: boolean;
}

const knownTokens = new Map<string, Token>();

/** Whole numbers of 53 bits. A signature that a rule gave has none: the rule has already said what matters. */
export function similarityKeys({ cause, program, subject }: Signature, nature: Nature): number[] {
  if (cause !== "unrecognised" || program === null || subject === null) return [];
  const words = wordsOf(subject);
  const telling = words.filter(({ isTelling }) => isTelling).length;
  if (telling === 0) return [];
  const isAcrossJobs = telling >= MIN_WORDS_ACROSS_JOBS && !RUNS_A_SCRIPT.test(program);
  const seed = hashOf(`${nature} ${isAcrossJobs ? program.split(" ")[0] : program}`);
  const keys = [keyOf(seed, words, null)];
  if (telling > MIN_AGREEING_WORDS)
    for (const word of words) if (word.isTelling && !word.isPinned) keys.push(keyOf(seed, words, word));
  return keys;
}

/** Without the filler and the values. */
function wordsOf(template: string): Word[] {
  const isExact = NAMES_A_DEPENDENCY.test(template);
  const tokens = (template.match(TOKEN) ?? []).map(tokenOf).filter(({ isFiller }) => !isFiller);
  const words: Word[] = [];
  let followsAPin = false;
  for (let index = 0; index < tokens.length; index++) {
    const { hash, isValue, isTelling, isTerm, pinsNext } = tokens[index] as Token;
    const isPinned = isExact || isTerm || followsAPin || tokens.at(index + 1)?.pinsPrevious === true;
    if (isPinned || !isValue) words.push({ hash, isTelling, isPinned });
    followsAPin = pinsNext;
  }
  return words;
}

function tokenOf(spelling: string): Token {
  const known = knownTokens.get(spelling);
  if (known) return known;
  const text = spelling.toLowerCase();
  const isValue = IS_A_VALUE.test(text);
  const token = {
    hash: hashOf(text),
    isFiller: FILLER.has(text),
    isValue,
    isTelling: !isValue && !BOILERPLATE.has(text) && !NEGATIONS.has(text),
    isTerm: IS_A_TERM.test(spelling),
    pinsNext: NEGATIONS.has(text) || BEFORE_THE_POINT.has(text),
    pinsPrevious: AFTER_THE_POINT.has(text),
  };
  if (knownTokens.size === REMEMBERED_TOKENS) knownTokens.clear();
  knownTokens.set(spelling, token);
  return token;
}

/** FNV-1a. The keys are stored, so a change to either hash needs a migration that marks the clusters stale. */
function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash;
}

function keyOf(seed: number, words: readonly Word[], leftOut: Word | null): number {
  let low = seed;
  let high = ~seed;
  for (const word of words) {
    if (word === leftOut) continue;
    low = Math.imul(low ^ word.hash, 0x9e3779b1);
    low ^= low >>> 15;
    high = Math.imul(high + word.hash, 0x85ebca6b);
    high ^= high >>> 13;
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}
