import type { Detour } from "../../core/model/call.js";
import type { Cluster } from "../../core/model/cluster.js";
import { sum } from "../../core/model/collections.js";
import type { FixState } from "../../core/model/fix.js";
import { listClusters, readFailures } from "../../diagnose/cluster/clusters.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import { CurrentReach } from "../../fix/delivery/reach.js";
import { findAdvice } from "../../fix/propose/advice.js";
import type { Context } from "../../platform/context.js";
import type { Tally } from "../../platform/store/tables/calls.js";
import type { Selection } from "../../platform/store/tables/selection.js";

/** What Flywheel can offer for a cluster with no model: a fix derived from its recoveries, or stock advice. */
export type FixSource = "derived" | "stock" | null;

export interface SummarisedCluster extends Cluster {
  readonly offer: FixSource;
  /** The state of the fix for it that has got furthest. Null if none has been proposed. */
  readonly fixState: FixState | null;
}

const FURTHEST_FIRST: readonly FixState[] = ["applied", "queued", "proposed", "blocked", "rejected", "undone"];

/** The answer to "what does my agent keep wasting time on?". */
export interface Summary {
  readonly agents: readonly Tally[];
  /** Over every friction cluster, not only those listed. Ignored ones are left out. */
  readonly friction: { readonly clusters: number; readonly calls: number; readonly detour: Detour };
  /** How many friction clusters are ignored. */
  readonly ignored: number;
  /** The friction clusters that matter most, in order. */
  readonly clusters: readonly SummarisedCluster[];
}

export function summarise(context: Context, selection: Selection, top: number): Summary {
  const { store } = context;
  const all = listClusters(store, selection, new CurrentReach(context)).filter(({ nature }) => nature === "friction");
  const friction = all.filter(({ state }) => state !== "ignored");
  const total = (measure: keyof Detour): number => sum(friction, ({ detour }) => detour[measure]);
  return {
    agents: store.calls.tally(selection),
    friction: {
      clusters: friction.length,
      calls: sum(friction, ({ calls }) => calls),
      detour: { calls: total("calls"), seconds: total("seconds"), tokens: total("tokens") },
    },
    ignored: all.length - friction.length,
    clusters: friction.slice(0, top).map((cluster) => {
      const states = store.fixes.list(cluster.id).map(({ state }) => state);
      const fixState = FURTHEST_FIRST.find((state) => states.includes(state)) ?? null;
      return { ...cluster, offer: fixSourceFor(readFailures(store, cluster.id, selection)), fixState };
    }),
  };
}

export function fixSourceFor(members: Members): FixSource {
  const source = findAdvice(members)?.advice.source;
  return source === "recoveries" ? "derived" : (source ?? null);
}
