import { groupBy, sum } from "../../core/model/collections.js";
import type { Flow } from "../../platform/store/grouping.js";
import type { Store } from "../../platform/store/store.js";
import { KeyHolders } from "./key-holders.js";
import { likenessKeys } from "./similarity.js";
import { ClusterIdAssigner, type Group } from "./stable-ids.js";

/**
 * Puts new and relabelled failures into clusters. The work grows with them and with the clusters that they leave,
 * not with the store. A failure whose signature is known was placed as it was stored, and needs none.
 */
export function regroup(store: Store): void {
  const { grouping } = store;
  if (!grouping.isDue) return;
  const placeLoose = (): void => {
    const flows = grouping.loosen().sort((a, b) => a.firstSeen - b.firstSeen || (a.signature < b.signature ? -1 : 1));
    grouping.place(new ClusterIdAssigner(store, groupAlike(store, flows)).placements());
  };
  store.evenIfReadOnly(() => grouping.transaction(placeLoose));
  store.advice.refresh();
}

/** Joins signatures that share a key, with each other and with the clusters that hold one. It stores their keys. */
function groupAlike({ grouping }: Store, flows: readonly Flow[]): Group[] {
  const sets = new DisjointSets(flows.length);
  const bySignature = new Map<string, number>();
  const byCluster = new Map<string, number>();
  /** Says whether the flow is the first to have this in common with any other. */
  const share = (holders: Map<string, number>, trait: string, flow: number): boolean => {
    const holder = holders.get(trait);
    if (holder === undefined) holders.set(trait, flow);
    else sets.join(holder, flow);
    return holder === undefined;
  };
  const keysOfFlows = flows.map((flow, index) => {
    if (flow.placed === null) return share(bySignature, flow.signature, index) ? likenessKeys(flow, flow.nature) : [];
    share(byCluster, flow.placed, index);
    return [];
  });

  const holders = new KeyHolders(sum(keysOfFlows, ({ length }) => length));
  for (const [flow, own] of keysOfFlows.entries()) for (const key of own) sets.join(holders.claim(key, flow), flow);
  const keys = holders.list();
  for (const [key, cluster] of grouping.holdersOf(keys)) share(byCluster, cluster, holders.holderOf(key));
  const signatures = flows.map(({ signature }) => signature);
  grouping.saveKeys(keys, (key) => signatures[holders.holderOf(key)] as string);

  const touched = groupBy(byCluster, ([, flow]) => sets.rootOf(flow));
  return [...groupBy(flows.keys(), (index) => sets.rootOf(index))].map(([root, indexes]) => {
    const own = indexes.map((index) => flows[index]) as [Flow, ...Flow[]];
    const clusters = touched.get(root)?.map(([cluster]) => cluster) ?? [];
    const origins = new Map<string, number>();
    for (const { origin, calls } of own) if (origin !== null) origins.set(origin, (origins.get(origin) ?? 0) + calls);
    return { flows: own, signatures: new Set(own.map(({ signature }) => signature)), origins, clusters };
  });
}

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
