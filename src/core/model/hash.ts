import { sha256Hex } from "#sha256";

export function hashBytes(bytes: Uint8Array | string): string {
  return `sha256:${sha256Hex(bytes)}`;
}

/** Hashes a JSON value. The order in which its keys were written makes no difference. */
export function hashValue(value: unknown): string {
  return hashBytes(JSON.stringify(value, sortKeys));
}

/** An id such as `cl_1f0c9a7be2d4`: the same content always gets the same id. */
export function contentId(prefix: string, value: unknown, digits = 12): string {
  return `${prefix}_${hashValue(value).slice("sha256:".length).slice(0, digits)}`;
}

function sortKeys(_key: string, value: unknown): unknown {
  if (value === null || typeof value !== "object" || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
