/** Redacts what is already stored: records in which texts lie beside ids and paths, and in which a secret has been copied about. */

import { Echoes, isTelling, isUnmistakable } from "./echoes.js";
import { redact, redactFreeText, secretsIn } from "./redact.js";

/** Fields that things are found by. */
const PLACE = /^(?:path|root|project|projects|directory|folders|file)$/;
const ID =
  /^(?:id|ids|client_id|call|reply|session|subagent|previous|episode|cluster|fix|signature|former|hash|seed|turn|lane|anchor|fingerprints|removed)$|Ids?$/;
/** In other fields, a single word is a name, which is not judged by its looks. */
const FREE_TEXT = /^(?:prompt|input|output|command|message|subject|title|errorLine|rejection)$/;

/** The other fields are made from these. */
const FROM_TRANSCRIPT = /^(?:prompt|input|output)$/;
/** For each time that a word is found as a secret. */
const TOO_MANY_BARE_USES = 5;
/** What a signature has for each run of digits. */
const NUMBER = "<n>";
const FEWEST_LETTERS = 6;
/** Could be a state or a kind, such as `could_not_run`, without which a record cannot be read. */
const OWN_WORD = /^[a-z]+(?:[_-][a-z]+)*$/i;

/** Parts of a project's file, where random text is usually data. */
const FILE_TEXT = /^(?:find|replace)$/;

const JSON_STRING = /"[^"\\\p{Cc}]*(?:(?:\\["\\/bfnrt]|\\u[\da-fA-F]{4}|[\x7f-\x9f])[^"\\\p{Cc}]*)*"(?<colon>\s*:)?/gu;

/** Gives a text's new form. `field` is the column or the JSON key that holds it. */
export type Rewrite = (text: string, field: string) => string;

/** Goes through every stored text. */
type Texts = (visit: (text: string, field: string) => void) => void;

export interface StoredSecrets {
  readonly isAnyFound: boolean;
  /** Those to remove even where nothing marks them. */
  readonly echoed: readonly string[];
}

/**
 * A word that stands far more often by itself than as a secret is taken for a name, and so is a part of `names`. Removing
 * it cannot be taken back, so this bounds what one mistake can cost.
 */
export function secretsAmong(texts: Texts, names: () => readonly string[]): StoredSecrets {
  const allowance = new Map<string, number>();
  const allow = (secret: string, uses: number): unknown => allowance.set(secret, (allowance.get(secret) ?? 0) + uses);
  texts((text, field) => {
    if (isKey(text, field)) return;
    // Cut up at its numbers, an id or a checksum looks like several secrets.
    const uses = !FROM_TRANSCRIPT.test(field) && text.includes(NUMBER) ? 0 : TOO_MANY_BARE_USES;
    for (const secret of secretsIn(text, { isFreeText: isFreeText(text, field) })) allow(secret, uses);
  });
  if (allowance.size === 0) return { isAnyFound: false, echoed: [] };
  const known = names().join("\0").toLowerCase();
  const secrets = [...allowance.keys()].filter((secret) => isTelling(secret) && !known.includes(secret.toLowerCase()));
  // One that the rules know by its looks is left only where they take it for an id or a part of a path.
  const doubtful = new Echoes(secrets.filter((secret) => !isUnmistakable(secret) || redactFreeText(secret) !== secret));
  texts((text, field) => {
    if (!FROM_TRANSCRIPT.test(field) || doubtful.foundIn(text).length === 0) return;
    for (const secret of doubtful.foundIn(redactFreeText(text))) allow(secret, -1);
  });
  return { isAnyFound: true, echoed: secrets.filter((secret) => (allowance.get(secret) as number) > 0) };
}

/** Removes what today's rules find, and the repetitions of `secrets`. */
export function redactorOf(secrets: readonly string[]): Rewrite {
  const inSignatures = secrets
    .filter((secret) => /\d/.test(secret) && secret.replace(/\d/g, "").length >= FEWEST_LETTERS)
    .map((secret) => secret.replace(/\d+/g, NUMBER));
  const inText = new Echoes([...secrets, ...inSignatures]);
  const inName = new Echoes(secrets.filter((secret) => !OWN_WORD.test(secret) || isUnmistakable(secret)));
  return (text, field) => {
    if (isKey(text, field)) return text;
    if (!isFreeText(text, field)) return inName.removeFrom(redact(text));
    // In a signature the rules would take one piece of a secret, and the rest would not be known again.
    return inText.removeFrom(redactFreeText(text.includes(NUMBER) ? inText.removeFrom(text) : text));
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
