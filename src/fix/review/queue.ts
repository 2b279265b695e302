import type { Decision } from "../../core/model/decision.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { StoredFix } from "../../core/model/fix.js";
import { safeExcerpt } from "../../core/redact/excerpt.js";
import type { Context } from "../../platform/context.js";
import type { Store } from "../../platform/store/store.js";
import { decisionOn, flushLedger, recordDecision } from "../attest/ledger.js";

export interface QueueOptions {
  /** Also the fixes that were only proposed, and those that the gate blocked. */
  readonly all?: boolean;
}

const MAX_REASON_CHARACTERS = 1_000;

/** The queue, longest waiting first, without the fixes of ignored clusters. */
export function listWaitingFixes(store: Store, { all = false }: QueueOptions): StoredFix[] {
  const ignored = store.fixes.ignored();
  return store.fixes
    .list()
    .filter((fix) => (all ? isWaiting(fix) : fix.state === "queued"))
    .filter(({ id }) => !ignored.has(id))
    .reverse();
}

export function isWaiting({ state }: StoredFix): boolean {
  return state === "queued" || state === "proposed" || state === "blocked";
}

/** Call it under the lock: another process may have decided on it while a person was reading. */
export function rereadFix(store: Store, id: string): StoredFix {
  const fix = store.fixes.find(id);
  if (fix) return fix;
  throw new FlywheelError("not_found", `${id} has been forgotten.`, "Run `flywheel fixes` to list the others.");
}

export function refuseIfApplied({ id, state }: StoredFix): void {
  if (state === "applied")
    throw new FlywheelError("conflict", `${id} is applied.`, `Take it out first, with \`flywheel undo ${id}\`.`);
}

/** Rejects a fix, or changes the reason if it is rejected already. The reason stays out of the ledger, which cannot forget. */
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
  store.transaction(() => change(rereadFix(store, id)));
  flushLedger(store);
  return rereadFix(store, id);
}

function recordReview({ store, now }: Context, event: Decision["event"], fix: StoredFix): void {
  const grounds = { fix, diff: null, evidence: store.fixes.evidence(fix.id), gate: null };
  recordDecision(store, decisionOn(event, grounds, "person"), now());
}
