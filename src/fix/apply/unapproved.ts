import { isGuard } from "../../core/model/change.js";
import type { Objection } from "../../core/model/decision.js";
import type { StoredFix } from "../../core/model/fix.js";
import { isMeaningKept } from "../../platform/advice/selection.js";
import type { Store } from "../../platform/store/store.js";
import { checkCorrection } from "../gate/correction.js";
import { checkWorkingCalls } from "../gate/gate.js";
import { countWorkingCalls } from "./backtest.js";

/** Why a fix that landed unattended would not land so now. It stays in place until a person keeps it or undoes it. */
export function objectionsSinceLanding(store: Store, fix: StoredFix): Objection[] {
  if (fix.state !== "applied" || !store.journal.isUnattended(fix.id)) return [];
  return [
    ...checkCorrection(fix, isMeaningKept(fix)),
    ...(isGuard(fix) ? checkWorkingCalls(fix, countWorkingCalls(store, fix)) : []),
  ];
}
