import { isGuard } from "../../core/model/change.js";
import type { Objection } from "../../core/model/decision.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { StoredFix } from "../../core/model/fix.js";
import { isMeaningKept } from "../../platform/advice/selection.js";
import type { Context } from "../../platform/context.js";
import type { Store } from "../../platform/store/store.js";
import { decisionOn, flushLedger, recordDecision } from "../attest/ledger.js";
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

/** Records that a person keeps such a fix. Returns false if there was nothing to ask them. */
export function approveLanded({ store, now }: Context, fix: StoredFix): boolean {
  const objections = objectionsSinceLanding(store, fix);
  if (objections.length === 0) return false;
  const refusal = objections.find(({ ruling }) => ruling === "block");
  if (refusal) {
    const remedy = `Approval cannot override a block. Take it out with \`flywheel undo ${fix.id}\`.`;
    throw new FlywheelError("blocked", `The gate blocks ${fix.id}. ${refusal.message}`, remedy);
  }
  const gate = { ruling: "needs_approval", objections } as const;
  store.transaction(() => {
    store.journal.approve(fix.id);
    const grounds = { fix, diff: null, evidence: store.fixes.evidence(fix.id), gate };
    recordDecision(store, decisionOn("approved", grounds, "person"), now());
    store.advice.refresh();
  });
  flushLedger(store);
  return true;
}
