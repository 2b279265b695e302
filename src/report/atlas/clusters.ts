import type { Occurrence } from "../../core/model/cluster.js";
import { groupBy, pick } from "../../core/model/collections.js";
import { count } from "../../core/model/text.js";
import type { Store } from "../../platform/store/store.js";
import { longTailAmong } from "../queries/longtail.js";
import { readDetails } from "./cluster-details.js";
import type { CountedCluster, Counts } from "./counts.js";
import type { AtlasCluster, AtlasData } from "./data.js";
import { describeExample, EXAMPLES_PER_CLUSTER } from "./examples.js";
import { asManyAsFit, type SizeBudget, shortfall } from "./size-budget.js";

type Described = Pick<AtlasData, "clusters" | "unlisted" | "lookalikes" | "leftOut">;

/** Describes the clusters that there is room for: those with a fix, then the highest ranked. */
export function describeClusters(store: Store, counts: Counts, budget: SizeBudget): Described {
  const withFix = store.fixes.byCluster();
  const byClaim = counts.clusters.toSorted(
    (a, b) => Number(withFix.has(b.cluster.id)) - Number(withFix.has(a.cluster.id)),
  );
  const chosen = new Map<string, readonly Occurrence[]>();
  const descriptions = asManyAsFit(byClaim, budget.clusters, ({ cluster, pending }) => {
    const { offer, membership, examples } = readDetails(store, pending, counts.placeOf);
    chosen.set(cluster.id, examples);
    const own = pick(cluster, "id", "title", "cause", "class", "nature", "about", "workaround", "gaps");
    return { ...own, offer, membership, ignored: cluster.state === "ignored" };
  });
  const listed = new Map(descriptions.map((description) => [description.id, description]));

  const wanted = inTurns([...listed.keys()].map((id) => chosen.get(id) ?? []));
  const kept = asManyAsFit(wanted, budget.examples, (member) => ({
    cluster: member.failure.cluster,
    example: describeExample(store, member, counts.placeOf(member)),
  }));
  const examples = groupBy(kept, ({ cluster }) => cluster);
  const clusters = counts.clusters.flatMap(({ cluster: { id }, failures }): AtlasCluster | [] => {
    const description = listed.get(id);
    const own = examples.get(id)?.map(({ example }) => example) ?? [];
    return description ? { ...description, failures, examples: own } : [];
  });

  const rest = counts.clusters.filter(({ cluster }) => !listed.has(cluster.id));
  const unlisted = rest.filter(isOpenFriction).map(({ failures }) => failures);
  const groups = lookalikesAmong(store, counts, listed);
  const lookalikes = asManyAsFit(groups, budget.lookalikes, (group) => group);
  const leftOut = [
    ...(unlisted.length > 0
      ? [`${count(unlisted.length, "lower-ranked cluster")}: counted in the totals, but not listed or searched.`]
      : []),
    ...shortfall(
      rest.length,
      unlisted.length,
      "cluster of work or ignored failures",
      "clusters of work or ignored failures",
    ),
    ...(kept.length < wanted.length
      ? [
          `${count(wanted.length - kept.length, "example")}, leaving ${count(listed.size - examples.size, "listed cluster")} with none.`,
        ]
      : []),
    ...shortfall(groups.length, lookalikes.length, "group of the long tail", "groups of the long tail"),
  ];
  return { clusters, unlisted, lookalikes, leftOut };
}

function isOpenFriction({ cluster }: CountedCluster): boolean {
  return cluster.nature === "friction" && cluster.state !== "ignored";
}

/** Orders examples by priority: the top clusters', then one of each other cluster's, then the rest. */
function inTurns(lists: readonly (readonly Occurrence[])[], top = 30): Occurrence[] {
  const others = lists.slice(top);
  const turns = Array.from({ length: EXAMPLES_PER_CLUSTER }, (_none, turn) =>
    others.flatMap((list) => list[turn] ?? []),
  );
  return [...lists.slice(0, top), ...turns].flat();
}

function lookalikesAmong(store: Store, counts: Counts, listed: ReadonlyMap<string, unknown>): string[][] {
  const small = counts.clusters.flatMap(({ cluster, pending }) =>
    "examples" in pending ? [] : { cluster, members: pending },
  );
  return longTailAmong(store, small, {})
    .groups.map(({ clusters }) => clusters.map(({ id }) => id).filter((id) => listed.has(id)))
    .filter((ids) => ids.length > 1);
}
