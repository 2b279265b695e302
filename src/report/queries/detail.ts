import type { Cluster, Occurrence } from "../../core/model/cluster.js";
import type { StoredFix } from "../../core/model/fix.js";
import { clusterNamed, membersOf } from "../../diagnose/cluster/clusters.js";
import { describeEligibility, gateSettingsIn } from "../../diagnose/cluster/eligibility.js";
import { type Membership, membershipOf } from "../../diagnose/cluster/membership.js";
import { summariseCluster } from "../../diagnose/cluster/summarise.js";
import { CurrentReach } from "../../fix/delivery/reach.js";
import type { Context } from "../../platform/context.js";
import type { Lineage } from "../../platform/store/clusters.js";
import type { Selection } from "../../platform/store/selection.js";
import { asWorded } from "../../platform/system/reworded.js";
import { type Offer, offerFor } from "./summary.js";

/** A cluster with its evidence. */
export interface ClusterDetail extends Cluster {
  /** Whether a fix could land without a person, in words. Null where no fix is wanted. */
  readonly eligibility: string | null;
  readonly offer: Offer;
  readonly membership: Membership;
  readonly lineage: Lineage;
  /** Every failed call, newest first. */
  readonly occurrences: readonly Occurrence[];
  readonly fixes: readonly StoredFix[];
}

export function detailOf(context: Context, reference: string, selection: Selection): ClusterDetail {
  const { store } = context;
  const id = clusterNamed(store, reference);
  const members = membersOf(store, id, selection);
  const fixes = store.fixes.list(id);
  const gate = gateSettingsIn(store.home);
  const isIgnored = store.clusters.ignored().has(id);
  const cluster = summariseCluster(members, { fixes, isIgnored, gate, reach: new CurrentReach(context) });
  return {
    ...cluster,
    eligibility: describeEligibility(cluster, gate),
    offer: offerFor(members),
    membership: membershipOf(members, store.clusters.signaturesOf(id)),
    lineage: store.clusters.lineageOf(id),
    occurrences: members.toReversed(),
    fixes: fixes.map(asWorded),
  };
}
