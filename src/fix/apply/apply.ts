import { setupOf } from "../../core/model/change.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { StoredFix } from "../../core/model/fix.js";
import type { Context } from "../../platform/context.js";
import { decisionOn, flushLedger, recordDecision } from "../attest/ledger.js";
import { asWorded } from "../kinds/list.js";
import { commitWrite, recordWithoutWriting } from "./journalled-write.js";
import { objectionsSinceLanding, type Plan, planFix } from "./plan.js";
import { hasGoneMissing, targetPathOf } from "./presence.js";

/** A fix after `apply` or `undo`. */
export interface WriteResult {
  readonly fix: StoredFix;
  readonly target: string;
  /** Null if there was nothing to change. */
  readonly diff: string | null;
  /** A command for the user to run in `target`. Flywheel never runs it outside the sandbox. */
  readonly setup?: string;
  readonly notices?: readonly string[];
}

/** Lands a fix if the gate lets it. `approved` is a person's approval, and never overrides a block. */
export function applyFix(context: Context, fix: StoredFix, approved: boolean): WriteResult {
  const { store } = context;
  return store.exclusively(() => land(context, store.fixes.find(fix.id) ?? fix, approved));
}

function land(context: Context, fix: StoredFix, approved: boolean): WriteResult {
  const { store } = context;
  const command = setupOf(fix);
  const setup = command === null ? {} : { setup: command };
  if (fix.state === "applied" && !hasGoneMissing(fix, store.home)) {
    const notices = approved && approveLanded(context, fix) ? { notices: ["Recorded your approval."] } : {};
    return { fix: asWorded(fix), target: targetPathOf(fix, store.home), diff: null, ...setup, ...notices };
  }

  const { plan, change } = planFix(context, fix);
  const reasons = plan.gate.objections.map(({ message }) => message).join(" ");
  if (plan.gate.ruling === "block") {
    holdBack(context, plan);
    throw new FlywheelError(
      "blocked",
      `The gate blocks ${fix.id}. ${reasons}`,
      "Approval cannot override a block. Nothing was written.",
    );
  }
  if (plan.gate.ruling === "needs_approval" && !approved) {
    const remedy = `Read it with \`flywheel show ${fix.id}\`, and approve it with \`flywheel apply ${fix.id} --yes\`.`;
    throw new FlywheelError("needs_approval", `${fix.id} needs your approval. ${reasons}`, remedy);
  }
  const decision = decisionOn("applied", plan, approved ? "person" : "gate");
  if (change) commitWrite(context, change, decision);
  else recordWithoutWriting(context, decision);
  const { target, diff, notices } = plan;
  return { fix: store.fixes.find(fix.id) as StoredFix, target, diff, ...setup, notices };
}

/** Records that a person keeps such a fix. Returns false if there was nothing to ask them. */
function approveLanded({ store, now }: Context, fix: StoredFix): boolean {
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

/** Records that a fix was blocked, or puts it in the queue for a person. Saying the same again records nothing. */
export function holdBack({ store, now }: Context, plan: Plan): void {
  const event = plan.gate.ruling === "block" ? "blocked" : "queued";
  store.transaction(() => {
    const state = store.fixes.find(plan.fix.id)?.state;
    // Another process may have landed it since the plan was made, and a rejected or superseded fix stays so.
    if (state === event || state === "applied" || state === "rejected" || state === "superseded") return;
    store.fixes.setState(plan.fix.id, event, now());
    recordDecision(store, decisionOn(event, plan, "gate"), now());
  });
  flushLedger(store);
}
