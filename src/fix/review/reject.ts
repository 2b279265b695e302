import type { Decision } from "../../core/model/decision.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { StoredFix } from "../../core/model/fix.js";
import { safeExcerpt } from "../../core/redact/excerpt.js";
import type { Context } from "../../platform/context.js";
import { decisionOn } from "../attest/decisions.js";
import { flushLedger, recordDecision } from "../attest/ledger.js";
import { currentFix, refuseIfApplied } from "./queue.js";

const MAX_REASON_CHARACTERS = 1_000;

/** Rejecting again only changes the reason, if one is given. The reason stays out of the ledger, which cannot forget. */
export function rejectFix(context: Context, id: string, reason: string): StoredFix {
  const { store, now } = context;
  const kept = safeExcerpt(reason.trim(), MAX_REASON_CHARACTERS) || null;
  return changeFix(context, id, (fix) => {
    refuseIfApplied(fix);
    store.fixes.setReviewed(id, "rejected", now(), kept ?? fix.rejection);
    if (fix.state !== "rejected") recordReview(context, "rejected", fix);
  });
}

/** Puts a rejected or superseded fix in the queue, with the evidence that it had. */
export function reopenFix(context: Context, id: string): StoredFix {
  return changeFix(context, id, (fix) => {
    if (fix.state !== "rejected" && fix.state !== "superseded") {
      const remedy = "Run `flywheel fixes --state rejected` to see which are.";
      throw new FlywheelError("bad_input", `${id} is not rejected: it is ${fix.state}.`, remedy);
    }
    context.store.fixes.setReviewed(id, "queued", context.now());
    recordReview(context, "reopened", fix);
  });
}

function changeFix({ store }: Context, id: string, change: (fix: StoredFix) => void): StoredFix {
  store.transaction(() => change(currentFix(store, id)));
  flushLedger(store);
  return currentFix(store, id);
}

function recordReview({ store, now }: Context, event: Decision["event"], fix: StoredFix): void {
  const grounds = { fix, diff: null, evidence: store.fixes.evidence(fix.id), gate: null };
  recordDecision(store, decisionOn(event, grounds, "person"), now());
}
