import type { Cluster } from "../../core/model/cluster.js";
import type { StoredFix } from "../../core/model/fix.js";
import type { Plan } from "../../fix/apply/plan.js";
import type { ProposalRequest } from "../../fix/propose/from-draft.js";

export interface StepSettings extends ProposalRequest {
  /** Land what the gate allows. Everything else is queued. */
  readonly land: boolean;
  /** A dry run executes no recorded command and calls no model. */
  readonly dryRun: boolean;
  readonly timeoutMs?: number;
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

/** A step without its cluster. After a rejection, `rejected` tells which of the failures are dealt with. */
export type StepResult = Omit<LoopStep, "cluster"> & { readonly rejected?: StoredFix };

/** Why there is no fix to prove. */
export interface NoCandidate {
  readonly result: "no_fix_known" | "rejected" | "would_ask" | "not_asked";
  readonly reason: string;
  readonly rejected?: StoredFix;
}
