import type { Occurrence } from "../../core/model/cluster.js";
import { membershipOf } from "../../diagnose/cluster/membership.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import type { Store } from "../../platform/store/store.js";
import { offerFor } from "../queries/summary.js";
import type { AtlasCluster } from "./data.js";
import { chooseExamples, EXAMPLES_PER_CLUSTER } from "./examples.js";

const LISTED_SIGNATURES = 8;

type PlaceOf = (member: Occurrence) => number;

/** All that a cluster's page needs of its members, beyond their numbers. */
export interface Portrait extends Pick<AtlasCluster, "offer" | "membership"> {
  readonly examples: readonly Occurrence[];
}

/** What is held of a cluster until it is known whether there is room to list it, so that the store is read once. */
export type Sketch = Members | Portrait;

/** A large cluster's members are too many to hold. A small one is seldom listed, so its portrait can wait. */
export function sketchOf(store: Store, members: Members, placeOf: PlaceOf): Sketch {
  return members.length > EXAMPLES_PER_CLUSTER ? portraitOf(store, members, placeOf) : members;
}

export function portraitOf(store: Store, sketch: Sketch, placeOf: PlaceOf): Portrait {
  if ("examples" in sketch) return sketch;
  const { signatures, ...membership } = membershipOf(sketch, store.clusters.signaturesOf(sketch[0].failure.cluster));
  return {
    offer: offerFor(sketch),
    membership: { ...membership, signatures: signatures.slice(0, LISTED_SIGNATURES) },
    examples: chooseExamples(sketch, placeOf),
  };
}
