import type { Occurrence } from "../../core/model/cluster.js";
import { type Members, membershipOf } from "../../diagnose/cluster/summarise.js";
import type { Store } from "../../platform/store/store.js";
import { fixSourceFor } from "../queries/summary.js";
import type { AtlasCluster } from "./data.js";
import { chooseExamples, EXAMPLES_PER_CLUSTER } from "./examples.js";

const LISTED_SIGNATURES = 8;

type PlaceOf = (member: Occurrence) => number;

/** All that a cluster's page needs of its members, beyond their numbers. */
export interface ClusterDetails extends Pick<AtlasCluster, "offer" | "membership"> {
  readonly examples: readonly Occurrence[];
}

/** What is held of a cluster until it is known whether there is room to list it, so that the store is read once. */
export type PendingDetails = Members | ClusterDetails;

/** A large cluster's members are too many to hold. A small one is seldom listed, so its details can wait. */
export function deferDetails(store: Store, members: Members, placeOf: PlaceOf): PendingDetails {
  return members.length > EXAMPLES_PER_CLUSTER ? readDetails(store, members, placeOf) : members;
}

export function readDetails(store: Store, pending: PendingDetails, placeOf: PlaceOf): ClusterDetails {
  if ("examples" in pending) return pending;
  const { signatures, ...membership } = membershipOf(
    pending,
    store.clusters.listSignatures(pending[0].failure.cluster),
  );
  return {
    offer: fixSourceFor(pending),
    membership: { ...membership, signatures: signatures.slice(0, LISTED_SIGNATURES) },
    examples: chooseExamples(pending, placeOf),
  };
}
