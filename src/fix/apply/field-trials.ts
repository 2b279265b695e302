import type { GateDecision, Objection } from "../../core/model/decision.js";
import { type Fix, isInScope, type Scope, type StoredFix } from "../../core/model/fix.js";
import type { Store } from "../../platform/store/store.js";
import { approval, block } from "../gate/objections.js";

/** Adds to the gate's decision what trials, of this fix or another for its failure, have to say. */
export function mindingFieldTrials(store: Store, fix: Fix, gate: GateDecision): GateDecision {
  const running = store.field.running();
  const rivals = fixesBeside(store, fix);
  const trialOf = (fixes: readonly Fix[]): string | undefined =>
    running.find((trial) => fixes.some(({ id }) => id === trial.fix))?.id;

  // A fix that lands in mid-trial reaches the controls too.
  const own = trialOf(rivals.filter((rival) => saysTheSame(rival, fix)));
  if (own !== undefined) {
    const message = `It is in the field trial ${own}. Wait for the verdict, or run \`flywheel field stop ${own}\`.`;
    return { ruling: "block", objections: [block("in_field_trial", message)] };
  }
  const more = [...besideTrial(trialOf(rivals)), ...verdictOnTwin(fix, rivals)];
  if (more.length === 0 || gate.ruling === "block") return gate;
  return { ruling: "needs_approval", objections: [...gate.objections, ...more] };
}

function* besideTrial(trial: string | undefined): Iterable<Objection> {
  const message = `Another fix for this failure is in the field trial ${trial}, which this one would slow down.`;
  if (trial !== undefined) yield approval("beside_field_trial", message);
}

/** The gate sees only a fix's own evidence, and the controls' failures alone give the same advice a new id. */
function* verdictOnTwin(fix: Fix, rivals: readonly StoredFix[]): Iterable<Objection> {
  const tried = rivals.filter((rival) => rival.effect !== null && saysTheSame(rival, fix));
  if (tried.some(({ id }) => id === fix.id)) return;
  for (const { id, effect } of tried) {
    if (effect === "harmed") yield approval(effect, `In a trial of ${id}, which says the same, the agent did worse.`);
    if (effect === "no_effect") yield approval(effect, `In a trial, ${id} said the same and made no difference.`);
  }
}

/** The fixes that give some of the same sessions the same advice, among them this one. */
export function twinsOf(store: Store, fix: Fix): StoredFix[] {
  return fixesBeside(store, fix).filter((each) => saysTheSame(each, fix));
}

/** The fixes for the same failure that reach some of the same sessions, among them this one. */
function fixesBeside(store: Store, { cluster, scope }: Fix): StoredFix[] {
  return store.fixes.list(cluster).filter((other) => contains(scope, other.scope) || contains(other.scope, scope));
}

/** Each new failure changes the id of the fix that is derived, and seldom its advice. */
function saysTheSame(a: Fix, b: Fix): boolean {
  return a.kind === b.kind && a.advice === b.advice;
}

function contains(outer: Scope, inner: Scope): boolean {
  return isInScope(outer, inner.kind === "project" ? inner.root : null);
}
