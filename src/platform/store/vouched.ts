import type { StoredFix } from "../../core/model/fix.js";
import { keepsMeaning } from "../../core/shell/meaning.js";
import { PROJECT_FILES } from "../system/project-files.js";
import type { Journal } from "./journal.js";

/** Whether the fix changes a command in a way that is known to keep its meaning, in the project as it is now. */
export function isMeaningKept(fix: Pick<StoredFix, "kind" | "correction" | "criterion" | "verdict">): boolean {
  const { kind, correction, criterion, verdict } = fix;
  // A guard's proof is a backtest, which runs nothing.
  const workedOffline = kind === "note" && verdict === "confirmed";
  return correction !== null && keepsMeaning(correction, { criterion, workedOffline, files: PROJECT_FILES });
}

/** Whether an agent may be given a fix's advice: a person approved it, or it is proven and keeps the meaning. */
export function isVouchedFor(fix: StoredFix, journal: Journal): boolean {
  const { id, kind, state, source, verdict, effect, correction } = fix;
  if (kind === "environment" || effect === "harmed") return false;
  if (state === "applied") return correction === null || !journal.isUnattended(id) || isMeaningKept(fix);
  const isProven = source !== "model" && verdict === "confirmed" && (state === "proposed" || state === "queued");
  return isProven && isMeaningKept(fix);
}
