import type { ClusterState } from "../../core/model/cluster.js";

/**
 * How one failure stands to its cluster's fixes. `open`: no fix in force reaches its client and project. `answered`: one
 * does, and came too late for this call or stopped it. `returned`: one should have prevented it.
 */
export const FAILURE_STANDINGS = ["open", "answered", "returned"] as const;

export type FailureStanding = (typeof FAILURE_STANDINGS)[number];

/** A cluster's state. It is pure, and the one definition for the terminal and for the page, which asks again whenever its filter changes. */
export function stateOf(standings: readonly FailureStanding[], sessions: number, isIgnored: boolean): ClusterState {
  if (isIgnored) return "ignored";
  if (standings.includes("returned")) return "regressed";
  if (!standings.includes("open")) return "fixed";
  return sessions > 1 ? "recurring" : "new";
}
