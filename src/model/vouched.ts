import type { StoredFix } from "./fix.js";

/** Proven or approved, and nothing has spoken against it since. A model's words need a person's approval. */
export function isVouchedFor({ kind, state, source, verdict, effect }: StoredFix): boolean {
  if (kind === "environment" || effect === "harmed") return false;
  const isProven = source !== "model" && verdict === "confirmed" && (state === "proposed" || state === "queued");
  return state === "applied" || isProven;
}
