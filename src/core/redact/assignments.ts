/** A secret that is given to a name: in the environment, YAML, JSON, TOML, INI, a header, a URL or source code. */

import type { Finder } from "./finder.js";
import {
  isCode,
  isIdentifier,
  isProse,
  isStandIn,
  LONGEST_STAND_IN,
  looksGenerated,
  namesSecret,
} from "./placeholders.js";
import { anyOf, QUOTE } from "./syntax.js";
import { matchFrom, readField, readLine, readQuoted, readWord, type Value } from "./values.js";

const KEY_KINDS =
  "api access private secret signing encryption auth master license account shared subscription app client";
// Spelt out, because the prefilter would otherwise have only "key" to go by.
const KEYS = KEY_KINDS.split(" ").flatMap((kind) => [`${kind}key`, `${kind}_key`, `${kind}-key`]);
const VARIANT = "(?:_(?:\\d{1,3}|v\\d|base|base64|b64|value|prod|production|staging|dev|test|live|old|new)|-data|\\d)?";

/** How the name of a secret ends. `TOKEN_2` is one, and `token_count` is not. */
export const SECRET_NAME = `(?:secret|token|password|passwd|passphrase|credentials?|api key|_pass|-pass|pwd|_auth|${KEYS.join("|")})${VARIANT}`;

/** A declared type, as in Rust, Python, Kotlin, TypeScript, Go, Visual Basic or C. */
const TYPE = String.raw`(?:(?:(?:: ?| | as )(?:&(?:'static )?|\w{1,10}\[)?(?:secret)?(?:str|string|final)[\]?]?|\[\d{0,4}\])(?= ?=))?`;
const SEPARATOR = String.raw`(?<separator>[ \t]{0,40}(?:=>|<-(?= ?${QUOTE})|(?:[:?]|\|\|)=|:-(?=\w)|=(?!=)|:(?!:))[ \t]{0,40})`;
/** The name may be in quotes, or marked up as bold or as code. The value may be the first of a list. */
const AFTER_NAME = String.raw`(?:${QUOTE}\]?|\*\*|\x60)?${TYPE}${SEPARATOR}(?:\*\* |\[(?=${QUOTE}))?`;

/** In capitals, more names may be a secret's: `STRIPE_KEY`, `TOKEN_GITHUB`. */
const CAPITAL_NAME = anyOf([
  /_KEY(?<!(?:PUBLIC|PUBLISHABLE|CACHE|STORAGE|PRIMARY|FOREIGN|SORT|PARTITION|IDEMPOTENCY)_KEY)/,
  /(?:SECRET|TOKEN|PASSWORD|API_KEY)_(?!COUNT|LIMIT|USAGE|FILE|PATH|DIR|UR[LI]|NAME|TYPE|ID|TTL|EXPIR|ENDPOINT|LENGTH|MAX|MIN)[A-Z\d_]{1,20}/,
]).source;

export const ASSIGNMENTS: readonly Finder[] = [
  { pattern: new RegExp(`${SECRET_NAME}${AFTER_NAME}`, "gi"), findSecret: assignedSecret },
  {
    pattern: new RegExp(`(?:${CAPITAL_NAME})${AFTER_NAME}|_PAT=|_PW=|_PIN=|_SALT=|PASS=(?<!BYPASS=)`, "g"),
    findSecret(text: string, match: RegExpExecArray): Value | null {
      const value = assignedSecret(text, match);
      // Outside the environment it is often a constant: `THEME_KEY = "theme"`.
      return value && (separatorOf(match) === "=" || looksGenerated(value)) ? value : null;
    },
  },
];

/** Without the letter of an escape such as `\n`. */
const WHOLE_NAME = /(?<=(?<!\\)(?<name>[\w.-]{0,80}))/y;
/** Indentation, with perhaps a line number, a diff's sign, a bullet or a comment mark. Or the start of a header. */
const LINE_START = /(?<=(?:^|[\n→]|\\n|[:-]\d{1,6}[:-]|\d(?:\t|\\t)|(?:-H|--header) \\?["'])[ \t#*<>+-]{0,60}["']?)/y;
const LINE_END = /[ \t]{0,80}(?:[\r\n#]|$|\\{1,7}[nr"]|["'])/y;
const YAML_BLOCK = /[|>][+-]?\r?\n(?<indent> {1,80})(?<lines>\S[^\n]*(?:\n\k<indent>[^\n]*)*)/y;
/** These are also used for a test's verdict or a way of signing in. */
const DOUBTFUL_NAME = /-pass$|[a-z]_auth$/;
const COLOUR_OR_SENTENCE = /^#[\da-f]+$| /i;
/** Only these may hold spaces. A text that repeats such a word describes the secret. */
const PHRASE_NAME = /passw|passphrase|secret/i;
/** Tokens that grant nothing: a place in a list, or a language model's marker. */
const HARMLESS_NAME = /(?:page|next|continuation|cancel|cancellation|[be]os|pad|unk|sep|cls|mask)[_-]?token$/i;

function assignedSecret(text: string, match: RegExpExecArray): Value | null {
  const separator = separatorOf(match);
  const at = match.index + match[0].length;
  const nameStart = match.index - (matchFrom(WHOLE_NAME, text, match.index)?.groups?.name?.length ?? 0);
  const name = /^[\w.-]*/.exec(text.slice(nameStart, at))?.[0] ?? "";
  const isPath = text[nameStart - 1] === "/" && match[0].endsWith(":");
  if (isPath || HARMLESS_NAME.test(name)) return null;
  const value =
    readQuoted(text, at) ??
    (separator === "=" || separator === ":-"
      ? bareVariable(text, at, nameStart, name)
      : (yamlBlock(text, at) ?? bareSetting(text, at, nameStart, name)));
  if (!value || isStandIn(value)) return null;
  const isDoubtful = DOUBTFUL_NAME.test(name) && separator !== "=" && value.text.length <= LONGEST_STAND_IN;
  return isDoubtful && COLOUR_OR_SENTENCE.test(value.text) ? null : value;
}

/** After `NAME=` nearly anything is a secret, but for an argument that passes one on: `connect(token=token)`. */
function bareVariable(text: string, at: number, nameStart: number, name: string): Value | null {
  const value = text[nameStart - 1] === ";" ? readField(text, at) : readWord(text, at);
  if (text[nameStart - 1] === ";" && looksGenerated(value)) return withoutBraces(value);
  if (isCapitals(name)) return value;
  const isArgument = /[,)]/.test(text.charAt(at + value.text.length)) && isIdentifier(value);
  return isArgument || isCode(value) ? null : value;
}

/** ODBC quotes a value with braces, which an error that repeats it leaves out. */
function withoutBraces(value: Value): Value {
  const isQuoted = /^\{[^{}]+\}$/.test(value.text) && !isStandIn(value);
  return isQuoted ? { ...value, start: value.start + 1, text: value.text.slice(1, -1) } : value;
}

/**
 * After `name: ` or `name = `, an ordinary word is likelier than a secret ("unexpected token: import"). It is taken for
 * one only if the setting has a line to itself.
 */
function bareSetting(text: string, at: number, nameStart: number, name: string): Value | null {
  const word = readWord(text, at);
  if (isCode(word) || isStandIn(word)) return null;
  const line = matchFrom(LINE_START, text, nameStart) && readLine(text, at);
  if (line && isWholeSetting(text, line, name)) return line;
  return looksGenerated(word) ? word : null;
}

function isWholeSetting(text: string, line: Value, name: string): boolean {
  if (!matchFrom(LINE_END, text, line.start + line.text.length) || /[,;{(]$/.test(line.text)) return false;
  if (isProse(line) || isStandIn(line) || isCode(line)) return false;
  if (line.text.includes(" ")) return PHRASE_NAME.test(name) && !PHRASE_NAME.test(line.text) && !/[=|]/.test(line.text);
  // One plain word, such as `mysecret`, is as likely a weak password as a variable.
  return !namesSecret(line.text) || (/^[a-z]+$/.test(line.text) && (line.text !== name || isCapitals(name)));
}

function yamlBlock(text: string, at: number): Value | null {
  const block = matchFrom(YAML_BLOCK, text, at);
  const lines = block?.groups?.lines;
  return block && lines ? { start: at + block[0].length - lines.length, text: lines, quote: "" } : null;
}

function isCapitals(name: string): boolean {
  return name === name.toUpperCase();
}

function separatorOf(match: RegExpExecArray): string {
  return match.groups?.separator ?? "=";
}
