import type { Cluster } from "../../core/model/cluster.js";
import type { FixKind, StoredFix } from "../../core/model/fix.js";
import { applyFix, holdBack } from "../../fix/apply/apply.js";
import { type Plan, planFix } from "../../fix/apply/plan.js";
import { measureFix } from "../../measure/proofs/measure.js";
import type { Context } from "../../platform/context.js";

export interface StepSettings {
  /** Land what the gate allows. Everything else is queued. */
  readonly land: boolean;
  /** A dry run executes no recorded command and calls no model. */
  readonly dryRun: boolean;
  readonly kind: FixKind | undefined;
  readonly target: string | undefined;
  readonly timeoutMs: number | undefined;
}

/** What the loop did about one cluster, in one scope. */
export interface LoopStep {
  readonly cluster: Cluster;
  /**
   * `regressed`: the failure came back after its fix. `out_of_reach`: its fix does not get to all of its sessions.
   * `missing`: a fix that landed is no longer in its file. Whether to put it back is for a person to say. `rejected`: a
   * person turned down the only known fix. `would_ask`: only a dry run kept the writer from being asked. `not_asked`:
   * something else did.
   */
  readonly result:
    | "applied"
    | "queued"
    | "blocked"
    | "no_fix_known"
    | "already_fixed"
    | "regressed"
    | "out_of_reach"
    | "missing"
    | "rejected"
    | "would_ask"
    | "not_asked"
    | "error";
  /** Why there is no plan, or why the plan is for a guard and not a note. */
  readonly reason: string | null;
  /** The fix, its diff, its evidence and the gate's decision. */
  readonly plan: Plan | null;
}

export type Outcome = Omit<LoopStep, "cluster">;

export function withoutPlan(result: LoopStep["result"], reason: string): Outcome {
  return { result, reason, plan: null };
}

/** Measures a fix, unless the gate blocks it or that would run a command in a dry run. A backtest runs none. */
export async function prove(context: Context, fix: StoredFix, settings: StepSettings): Promise<Plan> {
  if (fix.kind !== "guard") {
    const { plan } = planFix(context, fix);
    if (plan.gate.ruling === "block" || settings.dryRun) return plan;
  }
  // Nobody has approved anything here, so a set-up command gets no network.
  await measureFix(context, fix, { timeoutMs: settings.timeoutMs });
  return planFix(context, fix).plan;
}

/** Lands a fix or holds it back. An environment fix, and one that a person is editing, are a person's to land. */
export function settle(context: Context, plan: Plan, settings: StepSettings, reason: string | null = null): Outcome {
  const { fix, gate } = plan;
  const lands = settings.land && gate.ruling === "allow" && fix.kind !== "environment" && fix.source !== "person";
  if (lands) applyFix(context, fix, false);
  else holdBack(context, plan);
  const result = lands ? "applied" : gate.ruling === "block" ? "blocked" : "queued";
  return { result, reason, plan: { ...plan, fix: context.store.fixes.find(fix.id) ?? fix } };
}
