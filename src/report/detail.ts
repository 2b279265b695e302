import { clusterNamed, membersOf } from "../cluster/clusters.js";
import { summariseCluster } from "../cluster/summarise.js";
import type { Cluster, Occurrence } from "../model/cluster.js";
import type { StoredFix } from "../model/fix.js";
import type { Selection } from "../store/selection.js";
import type { Store } from "../store/store.js";
import { type Offer, offerFor } from "./summary.js";

/** A cluster with its evidence. */
export interface ClusterDetail extends Cluster {
  readonly offer: Offer;
  /** Every failed call, newest first. */
  readonly occurrences: readonly Occurrence[];
  readonly fixes: readonly StoredFix[];
}

export function detailOf(store: Store, reference: string, selection: Selection): ClusterDetail {
  const members = membersOf(store, clusterNamed(store, reference), selection);
  const fixes = store.fixes.list(members[0].failure.cluster);
  const cluster = summariseCluster(members, fixes);
  return { ...cluster, offer: offerFor(members), occurrences: members.toReversed(), fixes };
}
