import { membersOf } from "../cluster/clusters.js";
import { membershipOf } from "../cluster/membership.js";
import type { Occurrence } from "../model/cluster.js";
import { groupBy } from "../model/collections.js";
import { count } from "../model/text.js";
import { longTailOf } from "../report/longtail.js";
import { offerFor } from "../report/summary.js";
import type { Store } from "../store/store.js";
import type { CountedCluster, Counts } from "./counts.js";
import type { AtlasCluster, AtlasData } from "./data.js";
import { chooseExamples, describeExample, EXAMPLES_PER_CLUSTER } from "./examples.js";
import { asManyAsFit, type Room, shortfall } from "./room.js";

const LISTED_SIGNATURES = 8;

type Described = Pick<AtlasData, "clusters" | "unlisted" | "lookalikes" | "leftOut">;

/** Describes the clusters that there is room for: those with a fix, then the highest ranked. */
export function describeClusters(store: Store, counts: Counts, room: Room): Described {
  const withFix = store.fixes.byCluster();
  const byClaim = counts.clusters.toSorted(
    (a, b) => Number(withFix.has(b.cluster.id)) - Number(withFix.has(a.cluster.id)),
  );
  const chosen = new Map<string, Occurrence[]>();
  const descriptions = asManyAsFit(byClaim, room.clusters, ({ cluster, landings }) => {
    const { id, title, cause, nature, about, workaround, state } = cluster;
    const members = membersOf(store, id, counts.selection);
    const { signatures, ...membership } = membershipOf(members, store.clusters.signaturesOf(id));
    chosen.set(id, chooseExamples(members, counts.placeOf));
    return {
      ...{ id, title, cause, class: cluster.class, nature, about, workaround, landings },
      ignored: state === "ignored",
      offer: offerFor(members),
      membership: { ...membership, signatures: signatures.slice(0, LISTED_SIGNATURES) },
    };
  });
  const listed = new Map(descriptions.map((description) => [description.id, description]));

  const wanted = inTurns([...listed.keys()].map((id) => chosen.get(id) ?? []));
  const kept = asManyAsFit(wanted, room.examples, (member) => ({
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
  const lookalikes = asManyAsFit(groups, room.lookalikes, (group) => group);
  const leftOut = [
    ...(unlisted.length > 0
      ? [
          `${count(unlisted.length, "lower-ranked friction cluster")}: counted in the totals, but not listed or searched.`,
        ]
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

/** The top clusters' examples, which people will open, then one of each other cluster's, then the rest. */
function inTurns(lists: readonly Occurrence[][], top = 30): Occurrence[] {
  const others = lists.slice(top);
  const turns = Array.from({ length: EXAMPLES_PER_CLUSTER }, (_none, turn) =>
    others.flatMap((list) => list[turn] ?? []),
  );
  return [...lists.slice(0, top), ...turns].flat();
}

function lookalikesAmong(store: Store, { selection }: Counts, listed: ReadonlyMap<string, unknown>): string[][] {
  return longTailOf(store, selection, {})
    .groups.map(({ clusters }) => clusters.map(({ id }) => id).filter((id) => listed.has(id)))
    .filter((ids) => ids.length > 1);
}
