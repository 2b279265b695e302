import { groupBy } from "../../core/model/collections.js";
import type { Store } from "../../platform/store/store.js";
import type { SignatureGroup } from "../../platform/store/tables/grouping.js";
import { detectorFor } from "../detectors/registry.js";
import { runChangedDetectors } from "../harvest/relabel.js";
import { ClusterIdAssigner, type Group } from "./stable-ids.js";

/**
 * Puts new and changed observations into clusters. The work grows with them and with the clusters that they leave,
 * not with the store. An observation whose signature is known was placed as it was stored, and needs none.
 */
export function regroup(store: Store): void {
  runChangedDetectors(store);
  const { grouping } = store;
  if (!grouping.isDue) return;
  const assign = (): void => {
    const parts = grouping
      .unassignStale()
      .sort((a, b) => a.firstSeen - b.firstSeen || (a.signature < b.signature ? -1 : 1));
    grouping.place(new ClusterIdAssigner(store, groupSimilar(store, parts)).placements());
  };
  store.evenIfReadOnly(() => grouping.transaction(assign));
  store.advice.refresh();
}

/** Joins signatures that share a similarity key, with each other and with the clusters that hold one. It stores their keys. */
function groupSimilar({ grouping }: Store, parts: readonly SignatureGroup[]): Group[] {
  const sets = new DisjointSets(parts.length);
  // Each of these gives the index of the first part that had the trait.
  const bySignature = new Map<string, number>();
  const byCluster = new Map<string, number>();
  const byKey = new Map<number, number>();
  const joinBy = <Trait>(firsts: Map<Trait, number>, trait: Trait, index: number): void => {
    const first = firsts.get(trait);
    if (first === undefined) firsts.set(trait, index);
    else sets.join(first, index);
  };
  for (const [index, part] of parts.entries()) {
    if (part.placed !== null) {
      joinBy(byCluster, part.placed, index);
      continue;
    }
    joinBy(bySignature, part.signature, index);
    for (const key of detectorFor(part.type).similarityKeys?.(part, part.nature) ?? []) joinBy(byKey, key, index);
  }

  const keys = [...Float64Array.from(byKey.keys()).sort()];
  const firstWith = (key: number): number => byKey.get(key) as number;
  for (const [key, cluster] of grouping.clustersByKey(keys)) joinBy(byCluster, cluster, firstWith(key));
  grouping.saveKeys(keys, (key) => (parts[firstWith(key)] as SignatureGroup).signature);

  const touched = groupBy(byCluster, ([, index]) => sets.rootOf(index));
  return [...groupBy(parts.keys(), (index) => sets.rootOf(index))].map(([root, indexes]) => {
    const own = indexes.map((index) => parts[index]) as [SignatureGroup, ...SignatureGroup[]];
    const clusters = touched.get(root)?.map(([cluster]) => cluster) ?? [];
    const origins = new Map<string, number>();
    for (const { origin, size } of own) if (origin !== null) origins.set(origin, (origins.get(origin) ?? 0) + size);
    return { parts: own, signatures: new Set(own.map(({ signature }) => signature)), origins, clusters };
  });
}

/** Union-find over the numbers below `size`. */
class DisjointSets {
  private readonly parents: Int32Array;

  constructor(size: number) {
    this.parents = Int32Array.from({ length: size }, (_none, index) => index);
  }

  rootOf(item: number): number {
    const { parents } = this;
    let root = item;
    while (parents[root] !== root) {
      parents[root] = parents[parents[root] as number] as number;
      root = parents[root] as number;
    }
    return root;
  }

  join(a: number, b: number): void {
    this.parents[this.rootOf(b)] = this.rootOf(a);
  }
}
