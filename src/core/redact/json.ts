import type { JsonObject } from "../model/json.js";
import { safeExcerpt } from "./excerpt.js";
import { REDACTED, redact } from "./redact.js";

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
