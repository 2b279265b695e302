/** Redacts what is already stored: records in which texts lie beside ids and paths, and in which a secret has been copied about. */

import { Sieve } from "../model/sieve.js";
import { escapeRegExp } from "../model/text.js";
import { looksRandom } from "./randomness.js";
import { isTelling, REDACTED, redact, redactFreeText, secretsIn } from "./redact.js";

/** Fields that things are found by. */
const PLACE = /^(?:path|root|project|projects|directory|folders|file)$/;
const ID =
  /^(?:id|ids|client_id|call|reply|session|subagent|previous|episode|cluster|fix|signature|former|hash|seed|turn|lane|anchor|fingerprints|removed)$|Ids?$/;
/** In other fields, a single word is a name, which is not judged by its looks. */
const FREE_TEXT = /^(?:prompt|input|output|command|message|subject|title|errorLine|rejection)$/;

/** Parts of a project's file, where random text is usually data. */
const FILE_TEXT = /^(?:find|replace)$/;

const JSON_STRING = /"[^"\\\p{Cc}]*(?:(?:\\["\\/bfnrt]|\\u[\da-fA-F]{4}|[\x7f-\x9f])[^"\\\p{Cc}]*)*"(?<colon>\s*:)?/gu;
/** What is left of a secret that a title or a message was cut in. */
const SHORTEST_STUMP = 6;
/** A longer one is a key or a block, which is not repeated without what marks it. */
const LONGEST_ECHO = 1_000;

/** Gives a text's new form. `field` is the column or the JSON key that holds it. */
export type Rewrite = (text: string, field: string) => string;

export function secretsOfField(text: string, field: string): string[] {
  return isKey(text, field) ? [] : secretsIn(text, { isFreeText: isFreeText(text, field) });
}

/** Removes what today's rules find, and every repetition of `secrets`, even where nothing marks it. */
export function redactorOf(secrets: readonly string[]): Rewrite {
  const echoes = secrets.filter((secret) => isTelling(secret) && secret.length <= LONGEST_ECHO).map(echoOf);
  const sieve = new Sieve(echoes);
  return (text, field) => {
    if (isKey(text, field)) return text;
    const safe = isFreeText(text, field) ? redactFreeText(text) : redact(text);
    // The longest first, since one secret may begin with another.
    const found = [...sieve.candidates(safe)].sort((a, b) => b.source.length - a.source.length);
    return found.reduce((rest, echo) => rest.replace(echo, REDACTED), safe);
  };
}

/** Rewrites the strings of JSON or JSON Lines. Every other byte stays, even that of a torn line. */
export function rewriteJson(json: string, rewrite: Rewrite): string {
  let field = "";
  return json.replace(JSON_STRING, (literal: string, colon: string | undefined) => {
    const text: string = JSON.parse(literal.slice(0, literal.length - (colon?.length ?? 0)));
    if (colon) field = text;
    const safe = colon ? text : rewrite(text, field);
    return safe === text ? literal : JSON.stringify(safe);
  });
}

/** Whether a column of this name holds text as it is, though that may look like JSON. */
export function isTextField(field: string): boolean {
  return FREE_TEXT.test(field) || field === "reply";
}

function isKey(text: string, field: string): boolean {
  return PLACE.test(field) || (ID.test(field) && !/\s/.test(text));
}

function isFreeText(text: string, field: string): boolean {
  return FREE_TEXT.test(field) || (/\s/.test(text) && !FILE_TEXT.test(field));
}

/**
 * In either case, since a signature may be in lower case. A word that is not random stays where it is part of a path or
 * an address: it is likelier a name that was once taken for a password.
 */
function echoOf(secret: string): RegExp {
  const [head, rest] = [secret.slice(0, SHORTEST_STUMP), secret.slice(SHORTEST_STUMP)];
  const echo = `${escapeRegExp(head)}(?:${escapeRegExp(rest)}|[^\\s…]{0,${rest.length}}(?=…))`;
  const outsidePaths = `(?:(?<![/@])${echo}(?!/)|${echo}(?=@))`;
  return new RegExp(looksRandom(secret) ? echo : outsidePaths, "gi");
}
