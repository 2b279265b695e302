import { approval, block } from "../gate/objections.js";
import type { GateDecision } from "../model/decision.js";
import { type Fix, isInScope, type Scope, type StoredFix } from "../model/fix.js";
import type { Store } from "../store/store.js";

/** Adds to the gate's decision: a fix that lands in mid-trial reaches the controls too. */
export function mindingFieldTrials(store: Store, fix: Fix, gate: GateDecision): GateDecision {
  const running = store.field.running();
  const rivals = running.length === 0 ? [] : fixesBeside(store, fix);
  const trialOf = (fixes: readonly Fix[]): string | undefined =>
    running.find((trial) => fixes.some(({ id }) => id === trial.fix))?.id;

  const own = trialOf(rivals.filter((rival) => saysTheSame(rival, fix)));
  if (own !== undefined) {
    const message = `It is in the field trial ${own}. Wait for the verdict, or run \`flywheel field stop ${own}\`.`;
    return { ruling: "block", objections: [block("in_field_trial", message)] };
  }
  const other = trialOf(rivals);
  if (other === undefined || gate.ruling === "block") return gate;
  const message = `Another fix for this failure is in the field trial ${other}, which this one would slow down.`;
  return { ruling: "needs_approval", objections: [...gate.objections, approval("beside_field_trial", message)] };
}

/** The fixes for the same failure that reach some of the same sessions, among them this one. */
export function fixesBeside(store: Store, { cluster, scope }: Fix): StoredFix[] {
  return store.fixes.list(cluster).filter((other) => contains(scope, other.scope) || contains(other.scope, scope));
}

/** Each new failure changes the id of the fix that is derived, and seldom its advice. */
export function saysTheSame(a: Fix, b: Fix): boolean {
  return a.kind === b.kind && a.advice === b.advice;
}

function contains(outer: Scope, inner: Scope): boolean {
  return isInScope(outer, inner.kind === "project" ? inner.root : null);
}
