/** Accessors for JSON that somebody else wrote: a field of the wrong type reads as absent. */

export type JsonObject = Readonly<Record<string, unknown>>;

/** A choice of an object's fields. It applies to every item of an array. A `deferred` one is parsed only on request. */
export interface Fields {
  readonly [name: string]: "whole" | "deferred" | Fields;
}

export function whole(names: string): Fields {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, "whole"]));
}

/** All that a reader looks at in a record. */
export interface Outline {
  readonly fields: Fields;
  /** Records with one of these values in this field need not be read at all. */
  readonly ignored: { readonly field: string; readonly values: ReadonlySet<string> };
}

/** Gives the value of a `deferred` field, from what stands in its place. Good until the next record. */
export type Fetch = (standIn: unknown) => unknown;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function asObjects(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

export function asString(value: unknown): string | null {
  return typeof value === "string" ? value : null;
}

export function asNumber(value: unknown): number | null {
  return typeof value === "number" && Number.isFinite(value) ? value : null;
}

/** An ISO date as milliseconds since 1970. */
export function asTime(value: unknown): number | null {
  return typeof value === "string" ? asNumber(Date.parse(value)) : null;
}

/** Message content, which clients write either as a string or as a list of blocks. */
export function asTexts(content: unknown): string[] {
  if (typeof content === "string") return [content];
  return asObjects(content).flatMap((block) => asString(block.text) ?? []);
}

/** The object that `text` spells, or null if it spells anything else. */
export function parseObject(text: string): JsonObject | null {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : null;
  } catch (error) {
    if (error instanceof SyntaxError) return null;
    throw error;
  }
}
