import { type Detour, totalDetour } from "../../core/model/call.js";
import type { Cluster, Occurrence } from "../../core/model/cluster.js";
import { sum } from "../../core/model/collections.js";
import type { FixState, StoredFix } from "../../core/model/fix.js";
import type { Observation } from "../../core/model/observation.js";
import {
  areFailures,
  listClusters,
  readFailures,
  readMembers,
  resolveCluster,
} from "../../diagnose/cluster/clusters.js";
import {
  describeEligibility,
  type Members,
  type Membership,
  membershipOf,
  readGateSettings,
  summariseCluster,
} from "../../diagnose/cluster/summarise.js";
import { CurrentReach } from "../../fix/delivery/reach.js";
import { asWorded } from "../../fix/kinds/list.js";
import { findAdvice } from "../../fix/propose/advice.js";
import type { Context } from "../../platform/context.js";
import type { Tally } from "../../platform/store/tables/calls.js";
import type { Lineage } from "../../platform/store/tables/clusters.js";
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
  return {
    agents: store.calls.tally(selection),
    friction: { clusters: friction.length, calls: sum(friction, ({ calls }) => calls), detour: totalDetour(friction) },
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
  if (source === undefined) return null;
  return source === "stock" ? "stock" : "derived";
}

/** A cluster with its evidence. */
export interface ClusterDetail extends Cluster {
  /** Whether a fix could land without a person, in words. Null where no fix is wanted. */
  readonly eligibility: string | null;
  readonly offer: FixSource;
  readonly membership: Membership;
  readonly lineage: Lineage;
  /** Every failed call, newest first. A cluster of another type has none. */
  readonly occurrences: readonly Occurrence[];
  /** The members of a cluster of another type, newest first. */
  readonly observations: readonly Observation[];
  readonly fixes: readonly StoredFix[];
}

export function readClusterDetail(context: Context, reference: string, selection: Selection): ClusterDetail {
  const { store } = context;
  const id = resolveCluster(store, reference);
  const members = readMembers(store, id, selection);
  const fixes = store.fixes.list(id);
  const gate = readGateSettings(store.home);
  const isIgnored = store.clusters.ignored().has(id);
  const cluster = summariseCluster(members, { fixes, isIgnored, gate, reach: new CurrentReach(context) });
  return {
    ...cluster,
    eligibility: describeEligibility(cluster, gate),
    offer: areFailures(members) ? fixSourceFor(members) : null,
    membership: membershipOf(members, store.clusters.listSignatures(id)),
    lineage: store.clusters.readLineage(id),
    occurrences: areFailures(members) ? members.toReversed() : [],
    observations: areFailures(members) ? [] : members.toReversed(),
    fixes: fixes.map(asWorded),
  };
}
