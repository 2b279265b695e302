import { FlywheelError } from "../../core/model/errors.js";
import type { StoredFix } from "../../core/model/fix.js";
import { safeExcerpt } from "../../core/redact/excerpt.js";
import type { WriteResult } from "../../fix/apply/apply.js";
import { targetPathOf } from "../../fix/apply/presence.js";
import { undoFix } from "../../fix/apply/undo.js";
import { decisionOn, flushLedger, recordDecision } from "../../fix/attest/ledger.js";
import { entriesOn } from "../../fix/attest/ledger-file.js";
import { tokensPerSession } from "../../fix/kinds/list.js";
import { refuseIfApplied, rereadFix } from "../../fix/review/queue.js";
import type { Context } from "../../platform/context.js";
import { watchFix } from "./list.js";

const MAX_REASON_CHARACTERS = 1_000;

export interface Retirement extends Pick<WriteResult, "fix" | "target" | "diff" | "notices"> {
  /** What each session no longer pays for, estimated. */
  readonly tokensPerSession: number;
  /** False if it was already retired. */
  readonly changed: boolean;
}

/**
 * Takes a fix out as `undo` does, and then turns it down, which keeps it and its twins from being proposed again.
 * One that is already undone takes only the second step, so running this again completes an interrupted retirement.
 */
export function retireFix(context: Context, fix: StoredFix, reason: string): Retirement {
  const { store, now } = context;
  const cost = { tokensPerSession: tokensPerSession(fix) };
  if (fix.state === "rejected" && entriesOn(store, fix.id).at(-1)?.event === "retired")
    return { fix, target: targetPathOf(fix, store.home), diff: null, ...cost, changed: false };
  if (fix.state !== "applied" && fix.state !== "undone") {
    const remedy = `To turn it down, run \`flywheel review ${fix.id} --reject\`.`;
    throw new FlywheelError("bad_input", `${fix.id} is not applied: it is ${fix.state}.`, remedy);
  }
  if (store.field.running().some((trial) => trial.fix === fix.id)) {
    const remedy = `Wait for its verdict, or end it with \`flywheel field stop ${fix.id}\`.`;
    throw new FlywheelError("conflict", `${fix.id} is in a field trial.`, remedy);
  }
  const offers = fix.state === "applied" ? watchFix(context, fix).offers : [];
  const why = reason.trim() || offers.find(({ action }) => action === "retire")?.detail || "";
  const written = undoFix(context, fix);
  store.transaction(() => {
    refuseIfApplied(rereadFix(store, fix.id));
    store.fixes.setReviewed(fix.id, "rejected", now(), safeExcerpt(`Retired. ${why}`.trim(), MAX_REASON_CHARACTERS));
    const grounds = { fix, diff: null, evidence: store.fixes.evidence(fix.id), gate: null };
    recordDecision(store, decisionOn("retired", grounds, "person"), now());
  });
  flushLedger(store);
  return { ...written, fix: rereadFix(store, fix.id), ...cost, changed: true };
}
