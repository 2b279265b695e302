/** Secrets that a person hands over in words: "use this token …", "the password for staging is …". */

import type { Finder } from "./finder.js";
import { isStandIn, looksLikeKey, looksLikePassword, namesSecret } from "./placeholders.js";
import { looksRandom } from "./randomness.js";
import { atWordStart, BREAK } from "./syntax.js";
import { matchFrom, type Value } from "./values.js";

const PASSWORD = `pass(?:word|phrase|code|wort|wd)|${atWordStart(`pwd|pass(?= is| for|: ?${BREAK})`)}|wi-?fi key|contraseña|senha|mot de passe|wachtwoord`;
/** The prefilter cannot go by these, so every text is searched for them. Kept apart, they are quick to find. */
const UNSIEVED_PASSWORD = `${atWordStart("pw")}|пароль|密码|パスワード|비밀번호`;
const LOGIN = `credentials|basic auth,?|${atWordStart("creds|log ?in|(?:log|logging|sign) in(?:to)?|account(?=:)|protected (?:with|by)|connect to")}`;
const KEY = `token|secret(?<!=secret)|key|cookie|bearer|${atWordStart("pat")}`;
const NOUNS = [`(?<password>${UNSIEVED_PASSWORD})`, `(?<password>${PASSWORD})|(?<login>${LOGIN})|${KEY}`].map(
  (nouns) => new RegExp(`(?:${nouns})(?![A-Za-z\\d_])`, "gi"),
);

const VERB = "(?:is|was|are|be|to|now|ist|es|est|é|it's|here|below|follows|as|this|one|just|still|with|use|try)";
/** Says which one is meant: "for the staging database", "(read-only)", "I use". */
const WHICH = String.raw`(?: (?:for|of|on|to|from|I|we|you|that|which|should|has|got|changed|will)\b(?: [^\s:]{1,40}){0,6}?(?= ${VERB}\b|:| [=-]>? )| \([^()\n]{1,40}\))`;
const JOINT = String.raw`(?:,? ${VERB}\b){0,4}(?:\*\*)?(?:[:：,]|是|は| [=–—-]>?| →)?(?:\*\*)? {0,4}`;
const NEXT_LINE = String.raw`(?<below>(?:${BREAK} {0,12}){1,3}(?:\x60{3}\w{0,10}${BREAK})?)?`;
const WORD = String.raw`(?<![A-Za-z](?<!\\n))(?<quote>\\?["'\x60]|\*\*)?(?<word>(?:[^\s\\"'\x60]|\\[^n"'\s]){4,400})`;
const AFTER_NOUN = [WHICH, ""].map((which) => new RegExp(`${which}${JOINT}${NEXT_LINE}${WORD}`, "diy"));

/** "Log in as admin / …", "credentials: admin:…". */
const AFTER_LOGIN = new RegExp(
  String.raw`(?: [a-z]{1,12}){0,5}?:?(?: |${BREAK})\x60?[\w.@+-]{2,60}\x60?(?: / |[:/]| and | with )${WORD}`,
  "diy",
);
/** "Use … as the token", "… is the password". */
const BEFORE_NOUN =
  /(?<=(?:^|\s|\\n)(?<quote>["'\x60])?(?<word>[^\s\\"'\x60]{6,400})["'\x60]? (?:as|is|for) (?:the|my|our|your|an?) (?:[\w-]{1,20} ){0,2})/diy;
const LINE_END = /["'`]? *(?:[\r\n]|\\n|$)/y;
/** Nothing tells a passphrase from words, but that there are several of them, run together or hyphenated. */
const PASSPHRASE = /^(?:[A-Za-z]{2,}(?:-[A-Za-z]{2,}){2,}|[a-z]{14,}(?<!ed|ing|ble|ion|ly|ive)|\d{6,})$/;

/** In the rest of the sentence, or a row or two further down a table. */
const REACH = 120;
/** Not the value of an option, nor a user's name. */
const WHOLE_WORD =
  /(?<=^|[\s"'`|(]|\\n)(?<!(?: --?[a-z-]{1,30}|(?:user|USER|owner|[nN]ame|for|by)\W{0,2})[ "'`]{1,2})[A-Za-z\d!@#$%^&*+-]{8,40}(?=[.,;)]?(?:[\s"'`|\\]|$))/g;
/** What is logged in to: "connect to ProdDb01". */
const PLACE_FOLLOWS = /(?<= (?:to|into|on|at) ["'`]?)/y;
/** As Google and Apple show an app's password. */
const GROUPS = /: (?<word>[a-z]{4}(?: [a-z]{4}){3})(?=[.,]?(?:[\r\n]|$))/dy;

function secretBy(text: string, noun: RegExpExecArray): Value | null {
  const { password, login } = noun.groups ?? {};
  const end = noun.index + noun[0].length;
  const groups = password && matchFrom(GROUPS, text, end);
  if (groups) return wordOf(groups);
  // Outside a sentence, `login` is a field that holds a user's name.
  const isAboutPassword =
    password || (login && /^:?[ \n]/.test(text.slice(end, end + 2)) && !/[.{_]/.test(text.charAt(noun.index - 1)));
  return announcedBy(text, noun) ?? (isAboutPassword ? passwordNear(text, end, !password) : null);
}

/** Whatever the words in between, and so only one that could be little else. */
function passwordNear(text: string, at: number, isLogin: boolean): Value | null {
  const near = text.slice(at, at + REACH + 50);
  const words = [...near.matchAll(WHOLE_WORD)].filter(({ index }) => index > 0 && index < REACH);
  const values = words.map(({ 0: word, index }) => ({ start: at + index, text: word, quote: "" }));
  const isPlace = ({ start }: Value): boolean => isLogin && matchFrom(PLACE_FOLLOWS, text, start) !== null;
  return values.find((value) => !isStandIn(value) && !isPlace(value) && isSurelyPassword(value)) ?? null;
}

/** Both cases, and a number at its end or a sign, or else random. A name has its digits between words: `Base64Reader`. */
function isSurelyPassword(value: Value): boolean {
  const { text } = value;
  if (!/[a-z]/.test(text) || !/[A-Z]/.test(text) || !/\d/.test(text) || !looksLikePassword(value)) return false;
  return /[a-z][!@#$%^&*]?\d{2,4}[!@#$%^&*]*$|[!@#$%^&]/.test(text)
    ? !/(?:16|32|64|128|256|512)$/.test(text)
    : looksRandom(text);
}

function announcedBy(text: string, noun: RegExpExecArray): Value | null {
  const end = noun.index + noun[0].length;
  const { password, login } = noun.groups ?? {};
  for (const pattern of login ? [AFTER_LOGIN] : [...AFTER_NOUN, BEFORE_NOUN]) {
    const match = matchFrom(pattern, text, pattern === BEFORE_NOUN ? noun.index : end);
    const value = match && wordOf(match);
    if (!value || isStandIn(value)) continue;
    const { below } = match.groups ?? {};
    if (below && !matchFrom(LINE_END, text, value.start + value.text.length)) continue;
    const isAnnounced = /(?: is|:)(?:\s|\\n)/.test(text.slice(end, value.start));
    if (password && noun[0].length > 4 && isAnnounced && isPlainPassword(value, below !== undefined)) return value;
    if (password || login ? looksLikePassword(value) : isKey(value, text.slice(Math.max(0, noun.index - 10), end)))
      return value;
  }
  return null;
}

/** Without the punctuation that ends a sentence. */
function wordOf({ groups, indices }: RegExpExecArray): Value {
  const word = groups?.word ?? "";
  const text = word.replace(groups?.quote ? /\*\*.?$/ : /[.,;:?)]{1,3}$/, "");
  return { start: indices?.groups?.word?.[0] ?? 0, text, quote: "" };
}

function isPlainPassword({ text }: Value, isAlone: boolean): boolean {
  return (isAlone && /^[a-z-]{8,}$/.test(text)) || (PASSPHRASE.test(text) && !namesSecret(text));
}

/** Straight after "token" or "API key", even what has the shape of a commit's hash or of a UUID is one. */
function isKey(value: Value, name: string): boolean {
  if (looksLikeKey(value)) return true;
  const mayBeAnyKey = /(?<!(?:api|access|admin|secret|private|licen[cs]e) )key$/i.test(name);
  return !mayBeAnyKey && value.text.length >= 12 && !/secret|token|key/.test(value.text) && looksLikePassword(value);
}

export const SENTENCES: readonly Finder[] = NOUNS.map((pattern) => ({ pattern, findSecret: secretBy }));
