import stripAnsi from "strip-ansi";
import { memoised } from "../model/collections.js";
import type { JsonObject } from "../model/json.js";
import { clipMiddle, SHORTENED } from "../model/text.js";
import { REDACTED } from "./mark.js";
import { redact, redactFreeText } from "./redact.js";

/** This much is dropped beside the first cut, so that no part is left of a secret that the cut split. */
const LONGEST_SECRET = 8_000;
/** Has room to spare, because redaction shortens a text. */
const MARGIN = 2 * LONGEST_SECRET;

/** Both ends of a text, about `limit` characters in all, with no secret and no part of one. */
export function safeExcerpt(coloured: string, limit: number, clean = redactFreeText): string {
  // A colour code in or beside a secret would hide it from the patterns.
  const text = stripAnsi(coloured);
  if (text.length <= limit + 2 * MARGIN) return clipMiddle(clean(text), limit);
  const half = Math.floor(limit / 2);
  const head = clean(text.slice(0, half + MARGIN))
    .slice(0, -LONGEST_SECRET)
    .slice(0, half);
  const tail = clean(text.slice(-half - MARGIN))
    .slice(LONGEST_SECRET)
    .slice(-half);
  return `${head}${SHORTENED}${tail}`.toWellFormed();
}

const NAME_LENGTH = 4_096;
const safeKnownName = memoised(256, (name: string) => safeExcerpt(name, NAME_LENGTH, redact));

/** The same for a short text that is repeated on record after record, such as a directory or a tool's name. */
export function safeName<Name extends string | null>(name: Name): Name {
  return (name && (name.length > NAME_LENGTH ? safeExcerpt(name, NAME_LENGTH, redact) : safeKnownName(name))) as Name;
}

const TEXT_LENGTH = 1_000_000;

/** Redacts every text in a JSON object. A value is also judged together with its key, as in an assignment. */
export function safeJson(object: JsonObject): JsonObject {
  return JSON.parse(JSON.stringify(object), (key, value: unknown) => {
    if (typeof value !== "string") return value;
    const safe = safeExcerpt(value, TEXT_LENGTH);
    const assignment = `"${key}": "${safe.slice(0, 200)}"`;
    return safe === value && redact(assignment).startsWith(`"${key}": "${REDACTED}`) ? REDACTED : safe;
  });
}
