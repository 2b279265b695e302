import type { Decision } from "../../core/model/decision.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { StoredFix } from "../../core/model/fix.js";
import { safeExcerpt } from "../../core/redact/excerpt.js";
import type { Workspace } from "../../platform/context.js";
import { decisionOn } from "../attest/decisions.js";
import { flushLedger, recordDecision } from "../attest/ledger.js";
import { currentFix, refuseIfApplied } from "./queue.js";

const MAX_REASON_CHARACTERS = 1_000;

/** Rejecting again only changes the reason, if one is given. The reason stays out of the ledger, which cannot forget. */
export function rejectFix(workspace: Workspace, id: string, reason: string): StoredFix {
  const { store, now } = workspace;
  const kept = safeExcerpt(reason.trim(), MAX_REASON_CHARACTERS) || null;
  return changeFix(workspace, id, (fix) => {
    refuseIfApplied(fix);
    store.fixes.setReviewed(id, "rejected", now(), kept ?? fix.rejection);
    if (fix.state !== "rejected") recordReview(workspace, "rejected", fix);
  });
}

/** Puts a rejected or superseded fix in the queue, with the evidence that it had. */
export function reopenFix(workspace: Workspace, id: string): StoredFix {
  return changeFix(workspace, id, (fix) => {
    if (fix.state !== "rejected" && fix.state !== "superseded") {
      const remedy = "Run `flywheel fixes --state rejected` to see which are.";
      throw new FlywheelError("bad_input", `${id} is not rejected: it is ${fix.state}.`, remedy);
    }
    workspace.store.fixes.setReviewed(id, "queued", workspace.now());
    recordReview(workspace, "reopened", fix);
  });
}

function changeFix({ store }: Workspace, id: string, change: (fix: StoredFix) => void): StoredFix {
  store.transaction(() => change(currentFix(store, id)));
  flushLedger(store);
  return currentFix(store, id);
}

function recordReview({ store, now }: Workspace, event: Decision["event"], fix: StoredFix): void {
  const grounds = { fix, diff: null, evidence: store.fixes.evidence(fix.id), gate: null };
  recordDecision(store, decisionOn(event, grounds, "person"), now());
}
