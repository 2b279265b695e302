import type { Cluster, Occurrence } from "../../core/model/cluster.js";
import type { StoredFix } from "../../core/model/fix.js";
import type { Observation } from "../../core/model/observation.js";
import { areFailures, readMembers, resolveCluster } from "../../diagnose/cluster/clusters.js";
import { type Membership, membershipOf } from "../../diagnose/cluster/membership.js";
import { describeEligibility, readGateSettings, summariseCluster } from "../../diagnose/cluster/summarise.js";
import { CurrentReach } from "../../fix/delivery/reach.js";
import { asWorded } from "../../fix/kinds/list.js";
import type { Context } from "../../platform/context.js";
import type { Lineage } from "../../platform/store/tables/clusters.js";
import type { Selection } from "../../platform/store/tables/selection.js";
import { type FixSource, fixSourceFor } from "./summary.js";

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
    membership: membershipOf(members, store.clusters.signaturesOf(id)),
    lineage: store.clusters.lineageOf(id),
    occurrences: areFailures(members) ? members.toReversed() : [],
    observations: areFailures(members) ? [] : members.toReversed(),
    fixes: fixes.map(asWorded),
  };
}
