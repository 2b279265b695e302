import { approval, block, type GateDecision, type Objection } from "../../core/model/decision.js";
import type { Fix, StoredFix } from "../../core/model/fix.js";
import type { Store } from "../../platform/store/store.js";
import { isSameFix, scopesOverlap } from "../kinds/list.js";

/** Adds to the gate's decision what trials, of this fix or another for its failure, have to say. */
export function withTrialObjections(store: Store, fix: Fix, gate: GateDecision): GateDecision {
  const running = store.field.running();
  const others = listOverlappingFixes(store, fix);
  const trialOf = (fixes: readonly Fix[]): string | undefined =>
    running.find((trial) => fixes.some(({ id }) => id === trial.fix))?.id;

  // A fix that lands in mid-trial reaches the controls too.
  const own = trialOf(others.filter((other) => isSameFix(other, fix)));
  if (own !== undefined) {
    const message = `It is in the field trial ${own}. Wait for the verdict, or run \`flywheel field stop ${own}\`.`;
    return { ruling: "block", objections: [block("in_field_trial", message)] };
  }
  const more = [...besideTrial(trialOf(others)), ...verdictOnTwin(fix, others)];
  if (more.length === 0 || gate.ruling === "block") return gate;
  return { ruling: "needs_approval", objections: [...gate.objections, ...more] };
}

function* besideTrial(trial: string | undefined): Iterable<Objection> {
  const message = `Another fix for this failure is in the field trial ${trial}, which this one would slow down.`;
  if (trial !== undefined) yield approval("beside_field_trial", message);
}

/** A trial's verdict on the same fix under another id. Each new failure, even a control's, gives a fix a new id. */
function* verdictOnTwin(fix: Fix, others: readonly StoredFix[]): Iterable<Objection> {
  const tried = others.filter((other) => other.effect !== null && isSameFix(other, fix));
  if (tried.some(({ id }) => id === fix.id)) return;
  for (const { id, effect } of tried) {
    if (effect === "harmed") yield approval(effect, `In a trial of ${id}, which says the same, the agent did worse.`);
    if (effect === "no_effect") yield approval(effect, `In a trial, ${id} said the same and made no difference.`);
  }
}

/** The fixes that give some of the same sessions the same advice, among them this one. */
export function listSameFixes(store: Store, fix: Fix): StoredFix[] {
  return listOverlappingFixes(store, fix).filter((each) => isSameFix(each, fix));
}

/** The fixes for the same failure that reach some of the same sessions, among them this one. */
function listOverlappingFixes(store: Store, { cluster, scope }: Fix): StoredFix[] {
  return store.fixes.list(cluster).filter((other) => scopesOverlap(scope, other.scope));
}
