/** Secrets with neither a name nor a prefix. */

import { type Finder, secretMatching } from "./finder.js";
import { looksLikePassword } from "./placeholders.js";
import { looksRandom } from "./randomness.js";
import { BREAK } from "./syntax.js";
import { matchFrom, type Value } from "./values.js";

const BASE64 = "[A-Za-z\\d+/]";

/** The middle of a private key: full lines of base64, with what is left of the lines that were cut at either end. */
const KEY_LINES = new RegExp(
  String.raw`(?<=(?<before>(?<!\\)${BASE64}{1,63}${BREAK})?)(?:${BASE64}{64,76}${BREAK})+(?:${BASE64}{1,63}={0,2}(?![^\r\n"'\\…]))?`,
  "y",
);

/** A line of `.pgpass`: host, port, database, user and password. */
const PGPASS =
  /:(?:\d{4,5}|\*):(?<=(?:[A-Za-z*][\w.-]{0,100}|\d\.\d{1,3}):(?:\d{4,5}|\*):)(?:[A-Za-z_][\w-]{0,62}|\*):(?:[A-Za-z_][\w.@-]{0,62}|\*):(?<secret>(?:[^\s:"'\\]|\\{1,4}:|\\\\){1,200})(?![^\s"'\\])/dg;

/** A connection string without a scheme: `user:password@host`, or `user/password@host:port`. It is read backwards. */
const LOGIN =
  /@(?=[A-Za-z][\w.-]{0,100}(?<!sha\d{3})(?::\d|\/)|[A-Za-z][\w-]{0,60}\.[a-z]|\d{1,3}(?:\.\d{1,3}){3}|\/\w|\(|localhost)(?<=(?:^|[\s"'=(\x60]|\\n)(?!mailto|npm|jsr)[\w.-]{1,60}(?::|\/(?=[^@]{1,100}@[\w.-]{1,100}:\d))(?<secret>[^\s"'/:]{6,100})@)/dg;

const TOKEN_CHARACTER = String.raw`[\w+/~-]`;
const SHORTEST_TOKEN = 14;
/**
 * A run of the characters that tokens are made of, without the letter of an escape such as `\n`. Every text is searched
 * for it. With its first characters written out, and its start tested afterwards, V8 skips ahead in half the time.
 */
const TOKEN = new RegExp(
  String.raw`${TOKEN_CHARACTER.repeat(SHORTEST_TOKEN)}(?<!(?:${TOKEN_CHARACTER}(?<!\\[nrt])|\\(?=[nrt]|u00)).{${SHORTEST_TOKEN}})${TOKEN_CHARACTER}*(?:\.${TOKEN_CHARACTER}{6,})*={0,2}`,
  "g",
);

/** What comes before an id or a checksum, or before a part of a path or an address. */
const NO_SECRET_FOLLOWS =
  /(?<=(?:(?:\b|_)(?:id|ids|ID|IDs)|[a-z]I[dD]s?|[hH]ash|[dD]igest|[cC]hecksum|integrity|[eE][tT]ag|[cC]ursor|[nN]once|SHA256|h1|base64|ssh-rsa|ssh-ed25519|[pP]ageToken|[sS]ession|--resume)[\\"'`:=, ]{1,8}|[\w\]})*][.@]|[A-Za-z\d:]\\{1,2}|%[\dA-F]{2})/y;
/** The ids that models' APIs and GitHub give out, and checksums that name their method. */
const ID =
  /^(?:(?:toolu|srvtoolu|tooluse|call|fc|ctc|rs|ws|msg|req|resp|chatcmpl|gen|run|thread|asst|file|ses|session|prt|evt|org|user|cus|sub|price|prod|pi|dpl|prj|team|pk|sha\d{1,3})[_-]|[a-z_]{2,20}_01\w{22}$|[A-Z]{1,6}_[kl][gwAQ]|MD(?:[A-Za-z]6|[EI]\wO))/;
/** A whole part of a path that is a word, or a file's extension after it. */
const PATH = /(?:^|\/)(?:[a-z][a-z_-]{2,}\d?|Users|~)\/|\/[a-z_-]{4,}$/;
const PLAIN_WORD = /(?<![A-Za-z\d+])[a-z]{3,}(?![A-Za-z\d+])/g;
/** Random text does not have so many. */
const NAME_WORDS = 3;
const EXTENSION = /\.[a-z]{1,5}\b|\(/y;

function keyLinesAt(text: string, { 0: word, index }: RegExpExecArray): Value | null {
  if (word.length < 64 || !/[A-Z]/.test(word) || plainWordsIn(word) >= NAME_WORDS) return null;
  const lines = looksRandom(word) && matchFrom(KEY_LINES, text, index);
  if (!lines) return null;
  const before = lines.groups?.before ?? "";
  return { start: index - before.length, text: (before + lines[0]).replace(/(?:\r?\n|\\n)$/, ""), quote: "" };
}

function tokenAt(text: string, { 0: word, index }: RegExpExecArray): Value | null {
  if (!hasTokenShape(word) || ID.test(word) || isPathOrName(word) || !looksRandom(word)) return null;
  if (matchFrom(NO_SECRET_FOLLOWS, text, index) || matchFrom(EXTENSION, text, index + word.length)) return null;
  return { start: index, text: word, quote: "" };
}

function isPathOrName(word: string): boolean {
  const words = plainWordsIn(word);
  // Now and then base64 has a few small letters between two slashes, but it has nothing else of a path.
  const isBase64 = words < 2 && word.length >= 40 && !/[_.~-]|^\/?(?:[a-z]+|Users)\//.test(word);
  return words >= NAME_WORDS || (PATH.test(word) && !isBase64);
}

function plainWordsIn(word: string): number {
  return word.match(PLAIN_WORD)?.length ?? 0;
}

/** A short one is all letters and digits. In one case only it has to be longer, as a ULID or a CUID is not. */
function hasTokenShape(word: string): boolean {
  if (word.length < 20 && !/^(?=.*\d[A-Za-z])[A-Za-z\d]+$/.test(word)) return false;
  const hasBothCases =
    /[A-Z][a-z\d]*[A-Z]/.test(word) && /[a-z][A-Z]|[A-Z][a-z]/.test(word) && /[A-Za-z\d]{10}/.test(word);
  return hasBothCases || /[A-Za-z\d]{28}/.test(word);
}

export const UNNAMED: readonly Finder[] = [
  secretMatching(PGPASS),
  secretMatching(LOGIN, looksLikePassword),
  { pattern: TOKEN, findSecret: (text, word) => keyLinesAt(text, word) ?? tokenAt(text, word) },
];
