/** Tells a secret from what only stands where one could: a variable, a placeholder, a type, source code. */

import { looksRandom } from "./randomness.js";
import { anyOf } from "./syntax.js";
import type { Value } from "./values.js";

/** Nothing longer is judged. That bounds the time spent on values that are read, spared, and searched again. */
export const LONGEST_STAND_IN = 400;
const SHORTEST_SECRET = 3;

const startingWith = (...kinds: RegExp[]): RegExp => new RegExp(`^(?:${anyOf(kinds).source})`);

const REFERENCE = startingWith(
  /[$#]\{|\$\(|\{\{|<%|\$env:/,
  /\\*\$(?:[A-Z_][A-Z\d_]*|\d)(?:\W*$|[\s/:.$\\-])/,
  /(?:\{(?:\d*|[A-Za-z_.]+\d?)\}|%\w+%|%(?:\(\w+\))?[a-z])\W*$/,
  // The name of an environment variable.
  /(?:[A-Z][A-Z\d]*_)*(?:KEY|TOKEN|SECRET|PASSWORD)\W*$/,
  /(?:process\.env|os\.(?:environ|[gG]etenv)|import\.meta\.env)\b/,
  // The version of a package that is named after a secret.
  /[~^]?\d+\.\d+\.\d+(?:$|-)/,
  // A place where a secret is kept, or a command that fetches it.
  /(?:~|\.\.?|\/[a-z]{2,12}|\/Users)\/|[A-Z]:\\|urn:|arn:|op:\/\/|![a-z-]+ /,
);
/** Between single quotes, a dollar sign starts no variable. */
const LOWER_CASE_VARIABLE = /^\\*\$[A-Za-z_]+(?:\W*$|[\s/:.[]|->)/;

const PLACEHOLDER = new RegExp(
  startingWith(
    /[^a-z\d\u00c0-\u1fff\u3040-\uffff]*$/,
    /\W*(?:redacted|masked|hidden|filtered|removed)(?:[_:. -][a-z_.-]+)?\W*$/,
    /<[a-z][a-z _-]*(?:$|[>:])/,
    // Masked, but for a prefix and perhaps the last few characters.
    /[\w-]{0,16}(?:\.{3}|…|\*{3,})\w{0,4}\W*$|(?:[a-z\d]{1,10}[_-]){0,3}x{3}[x_-]*\W*$/,
    /(?:[a-z]{1,10}[_-]){0,2}your[_ -][a-z_ -]+\W*$/,
    /(?:true|false|yes|no|off|null|nil|none|undefined|required|optional|read|write|include|omit|same-origin)\W*$/,
    /(?:bearer|basic|string|str|bytes|bool|boolean|int|number|any|unknown|object)(?:\W*$| [|=])/,
  ).source,
  "i",
);

const SECRET_WORD = /secret|token|passw|phrase|pwd|cred|auth|key/i;
const CODE = startingWith(
  // A call, an index or a generic type.
  /[&*!]?[A-Za-z_][A-Za-z_.?!:]*(?:(?:16|32|64|256)[A-Za-z_.]*)*(?:[([]|<[A-Za-z, |]+>|\{(?:$|\}|\w+:))/,
  /(?:await|new|async|function|lambda|typeof|not|if)(?: |$)/,
  /[([{](?:$|[\s"'([{.]|[A-Za-z_]+(?:$|\W))/,
  /(?:this|self)\./,
);
const REGULAR_EXPRESSION = /^\/[\^\\([]/;
/** A generated password may have a bracket too, but code seldom has these signs or digits among its letters. */
const SCRAMBLED = /[@#%^]|\d[A-Za-z]{1,3}\d|[a-z][A-Z]{1,2}[a-z]?[A-Z\d]{1,2}[a-z][A-Z\d]|\w[$!&*]\w/;
const MEMBER = /^[&*!]?[A-Za-z_]+(?:(?:\??\.|::)[A-Za-z_]+)+(?:[\s,;)}!]|$)/;
const IDENTIFIER = /^[&*!]?[A-Za-z_.?:]+(?=[\s,;)}!]|$)/;
const PROSE =
  /^(?:an?|the|and|or|is|are|was|to|for|in|of|on|with|from|via|not|must|can|will|requires|flag|option|argument|header|value)(?:\W*$| )/i;

export function isStandIn({ text, quote }: Value): boolean {
  if (text.length > LONGEST_STAND_IN) return false;
  if (text.length < SHORTEST_SECRET || REFERENCE.test(text) || PLACEHOLDER.test(text)) return true;
  return quote !== "'" && LOWER_CASE_VARIABLE.test(text);
}

export function isCode({ text, quote }: Value): boolean {
  if (quote !== "" || text.length > LONGEST_STAND_IN) return false;
  if (REGULAR_EXPRESSION.test(text) || (MEMBER.test(text) && namesSecret(text))) return true;
  return CODE.test(text) && !SCRAMBLED.test(text);
}

/** In source code, a variable such as `apiKey` or `config.value`. In a configuration file it may be a weak password. */
export function isIdentifier({ text, quote }: Value): boolean {
  return quote === "" && text.length <= LONGEST_STAND_IN && (MEMBER.test(text) || namesSecret(text));
}

export function isProse({ text, quote }: Value): boolean {
  return quote === "" && text.length <= LONGEST_STAND_IN && PROSE.test(text);
}

/** Unlike a word: it has a digit, or changes case too often. */
export function looksGenerated({ text }: Value): boolean {
  if (text.length > LONGEST_STAND_IN) return true;
  const caseChanges = text.match(/[a-z][A-Z]/g)?.length ?? 0;
  return text.length >= 6 && !text.includes(" ") && (/\d/.test(text) || caseChanges > Math.max(2, text.length / 6));
}

export function namesSecret(text: string): boolean {
  return SECRET_WORD.test(IDENTIFIER.exec(text)?.[0] ?? "");
}

export function isLiteral(value: Value): boolean {
  return !isProse(value) && !isCode(value);
}

export function isGenerated(value: Value): boolean {
  return looksGenerated(value) && !isCode(value);
}

/** A path, a file, an address, a version, a date, a quantity, a ticket, or the name of a standard such as `sha256`. */
const OTHER_THING = anyOf([
  /^[\w@.~-]*(?:\/[a-z_.-]{2,}\d?(?:\/|$)|\.[a-z]{1,5}(?:$|[:/#]))|^[a-z.-]{2,}\/|:\/\//,
  /^[v#~^$(]?\d[\d.,:/_+TZx-]*(?:[a-z%]{0,7}|-[a-z]+)$/,
  /^[A-Z]{1,10}-?\d{1,5}$/,
  /^(?:[A-Za-z]+[_-])*(?:sha|SHA|[bB]ase|utf|UTF|[aA]rgon|[pP]bkdf|PBKDF|o[aA]uth|OAuth|u?int|[Ee]d|aes|AES|rsa|RSA|v)-?\d+[a-z]{0,2}(?:$|[_-]|[A-Z][a-z]{2})/,
  /^\*\*|\]=|^[-/?([\]{}<>\\]|^\d>|^[\w-]+[=:](?:$|[\w"'-])|^#[\da-f]{3,8}$|\$\{|\}=|^&lt;|[)}\]]\.[a-z]{2}/,
]);

/** Where the words around it only suggest a password: letters with digits or signs among them, and nothing else known. */
export function looksLikePassword(value: Value): boolean {
  const { text } = value;
  if (text.length < 6 || /\s/.test(text) || !/[A-Za-z]/.test(text) || OTHER_THING.test(text) || isCode(value))
    return false;
  return /\d|\w[!@#$%^&]+\w|[a-z][A-Z].*!$/.test(text) || (text.length >= 12 && looksRandom(text));
}

/** Long and random. A commit's hash and a UUID are not taken for one. */
export function looksLikeKey({ text }: Value): boolean {
  if (/^[\da-f]+$/i.test(text)) return text.length >= 32 && text.length !== 40;
  return /^[\w+/=-]{16,}$/.test(text) && !OTHER_THING.test(text.replace(/=+$/, "")) && looksRandom(text);
}
