import {
  changesEnvironment,
  editsInstructions,
  type FixChange,
  replacesInstructions,
} from "../../core/model/change.js";
import type { StoredFix } from "../../core/model/fix.js";
import { keepsMeaning } from "../../core/shell/meaning.js";
import { PROJECT_FILES } from "../system/project-files.js";
import type { Journal } from "./journal.js";

/** Whether the fix changes a command in a way that is known to keep its meaning, in the project as it is now. */
export function isMeaningKept(fix: FixChange & Pick<StoredFix, "criterion" | "verdict">): boolean {
  const { correction, criterion, verdict } = fix;
  // A guard's proof is a backtest, which runs nothing.
  const workedOffline = editsInstructions(fix) && verdict === "confirmed";
  return correction !== null && keepsMeaning(correction, { criterion, workedOffline, files: PROJECT_FILES });
}

/** Whether an agent may be given a fix's advice: a person approved it, or it is proven and keeps the meaning. */
export function isVouchedFor(fix: StoredFix, journal: Journal): boolean {
  const { id, state, source, verdict, effect, correction } = fix;
  if (changesEnvironment(fix) || replacesInstructions(fix) || effect === "harmed") return false;
  if (state === "applied") return correction === null || !journal.isUnattended(id) || isMeaningKept(fix);
  const isProven = source !== "model" && verdict === "confirmed" && (state === "proposed" || state === "queued");
  return isProven && isMeaningKept(fix);
}
