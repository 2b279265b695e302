import { hashBytes } from "../../core/model/hash.js";
import type { Rule } from "../../core/model/rule.js";

/** Raise it when a change to the readers or rules should relabel the transcripts that still exist. */
export const LABEL_VERSION = 4;

const ROOM_FOR_OURS = 10_000;

/** One number for our rules and the user's together, so that a change to either has transcripts read again. */
export function labelVersionWith(userRules: readonly Rule[]): number {
  if (userRules.length === 0) return LABEL_VERSION;
  const spelled = JSON.stringify(userRules, (_key, value: unknown) => (value instanceof RegExp ? value.source : value));
  return Number.parseInt(hashBytes(spelled).slice(-8), 16) * ROOM_FOR_OURS + LABEL_VERSION;
}

/** Whether a label version is this release's, whatever the user's rules were. */
export function isOfThisRelease(labelVersion: number): boolean {
  return labelVersion % ROOM_FOR_OURS === LABEL_VERSION;
}
