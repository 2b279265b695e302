/**
 * What an agent may be told about a failure, whether through the hook or a look-up. It lies beside the store, because
 * the hook's files must be written again whenever the store commits a change.
 */

import {
  changesEnvironment,
  editsInstructions,
  type FixChange,
  replacesInstructions,
} from "../../core/model/change.js";
import type { Correction } from "../../core/model/correction.js";
import type { Criterion } from "../../core/model/criterion.js";
import { speaksAgainst } from "../../core/model/evidence.js";
import type { StoredFix } from "../../core/model/fix.js";
import { hashValue } from "../../core/model/hash.js";
import { keepsMeaning } from "../../core/shell/meaning.js";
import type { StoredFieldTrials } from "../store/tables/field.js";
import type { Forgotten } from "../store/tables/forgotten.js";
import type { Journal } from "../store/tables/journal.js";
import { PROJECT_FILES } from "../system/project-files.js";

export interface Decisions {
  readonly field: StoredFieldTrials;
  readonly forgotten: Forgotten;
  readonly journal: Journal;
}

/**
 * Of one cluster's fixes, those whose advice may be given, a project's own before the machine's. While any of
 * `trials` runs, the sessions in it must be told nothing: a control would get the cure.
 */
export function selectAdvice(
  store: Decisions,
  fixes: readonly StoredFix[],
): { advised: StoredFix[]; trials: string[] } {
  const advised = fixes
    .filter((fix) => isVouchedFor(fix, fixes, store.journal) && !store.forgotten.has("fix", fix.id))
    .sort((a, b) => Number(a.scope.kind === "machine") - Number(b.scope.kind === "machine"));
  const trials = store.field.running().filter((trial) => fixes.some(({ id }) => id === trial.fix));
  return { advised, trials: trials.map(({ id }) => id) };
}

/** Whether to tell what other sessions ran instead. That is advice too, so it is held to the same rule. */
export function mayTellRecovery(
  store: Decisions,
  fixes: readonly StoredFix[],
  correction: Correction,
  criterion: Criterion,
): boolean {
  const own = fixesMaking(correction, fixes);
  if (selectAdvice(store, own).advised.length > 0) return true;
  const isRefused = (fix: StoredFix): boolean =>
    fix.state === "rejected" || wasUndone(fix, store.journal) || speaksAgainst(fix.verdict) || fix.effect === "harmed";
  return !own.some(isRefused) && isMeaningKept({ correction, criterion, verdict: null });
}

/** Whether the fix changes a command in a way that is known to keep its meaning, in the project as it is now. */
export function isMeaningKept(fix: FixChange & Pick<StoredFix, "criterion" | "verdict">): boolean {
  const { correction, criterion, verdict } = fix;
  // A guard's proof is a backtest, which runs nothing.
  const workedOffline = editsInstructions(fix) && verdict === "confirmed";
  return correction !== null && keepsMeaning(correction, { criterion, workedOffline, files: PROJECT_FILES });
}

/** Whether an agent may be given a fix's advice: a person approved it, or it is proven, keeps the meaning and was never undone. */
function isVouchedFor(fix: StoredFix, siblings: readonly StoredFix[], journal: Journal): boolean {
  const { id, state, source, verdict, effect, correction } = fix;
  if (changesEnvironment(fix) || replacesInstructions(fix) || effect === "harmed") return false;
  if (state === "applied") return correction === null || !journal.isUnattended(id) || isMeaningKept(fix);
  const isProven = source !== "model" && verdict === "confirmed" && (state === "proposed" || state === "queued");
  return isProven && isMeaningKept(fix) && !fixesMaking(correction, siblings).some((each) => wasUndone(each, journal));
}

function fixesMaking(correction: Correction | null, fixes: readonly StoredFix[]): StoredFix[] {
  return fixes.filter((fix) => hashValue(fix.correction) === hashValue(correction));
}

/** The loop queues an undone fix again, so its state alone does not tell. */
export function wasUndone({ id, state }: StoredFix, journal: Journal): boolean {
  return state === "undone" || journal.lastFor(id)?.decision.event === "undone";
}
