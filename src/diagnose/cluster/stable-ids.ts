/**
 * Keeps cluster ids stable when the rules change. People ignore clusters, and fixes and guards name them, by id.
 *
 * Say that cluster A holds five failures, and has a fix whose witness is the fifth. New rules give the first four the
 * signature X, and the fifth Y. `regroup` takes A apart, and hands over two groups that both came from A:
 *
 * - Y holds the fix's witness, so it keeps the id A. With no fix, X would, for having more of A's members.
 * - X becomes a new cluster, with its signature's id. It is recorded as split off from A, and is ignored if A was.
 *
 * If later rules join X and Y again, the id with a fix stays, and X's id becomes an alias that leads to A. Should they
 * part once more, X gets its own id back.
 */

import { groupBy, sum } from "../../core/model/collections.js";
import type { StoredFix } from "../../core/model/fix.js";
import { contentId } from "../../core/model/hash.js";
import type { Store } from "../../platform/store/store.js";
import type { KnownCluster, Placement, SignatureGroup } from "../../platform/store/tables/grouping.js";

/** Unassigned observations that today's rules put in one cluster. */
export interface Group {
  /** Oldest first. */
  readonly parts: readonly [SignatureGroup, ...SignatureGroup[]];
  readonly signatures: ReadonlySet<string>;
  /** The clusters that they were in, each with how many of them it held. */
  readonly origins: ReadonlyMap<string, number>;
  /** The clusters that they join, and that were not taken apart. */
  readonly clusters: readonly string[];
}

/** Decides which id each group gets, so that every id, state and fix that people know still leads to its observations. */
export class ClusterIdAssigner {
  private readonly known: Map<string, KnownCluster>;
  private readonly fixes: Map<string, StoredFix[]>;
  /** For each cluster that was taken apart, the group that gets its id. */
  private readonly successors = new Map<string, Group>();
  /** The id that a group had before it was merged into the cluster that it now leaves. */
  private readonly formerIds = new Map<Group, string>();
  private readonly witnessed = new Map<string, string[]>();

  constructor(
    private readonly store: Store,
    private readonly groups: readonly Group[],
  ) {
    this.known = store.grouping.known(
      groups.flatMap((group) => [...group.signatures, ...group.clusters, ...originsOf(group)]),
    );
    this.fixes = store.fixes.byCluster();
    for (const group of groups.filter(({ clusters }) => clusters.length === 0)) {
      const returning = group.parts.find(
        ({ signature, origin }) => origin && this.known.get(signature)?.successor === origin,
      );
      if (returning) this.formerIds.set(group, returning.signature);
    }
    const claims = groups.flatMap((group) => originsOf(group).map((origin) => ({ origin, group })));
    for (const [origin, rivals] of groupBy(claims, (claim) => claim.origin))
      this.successors.set(origin, best(rivals, ({ group }) => this.claimTo(origin, group)).group);
  }

  placements(): Placement[] {
    return this.groups.map((group) => {
      const inherited = originsOf(group).filter((origin) => this.successors.get(origin) === group);
      const [first, ...others] = [...group.clusters, ...inherited].map((id) => this.known.get(id) as KnownCluster);
      return first ? this.keepId(group, [first, ...others]) : this.newCluster(group);
    });
  }

  /** A group's score for a cluster's id. An id follows the witnesses of its fixes, else most of its observations, else its own signature. */
  private claimTo(origin: string, group: Group): number[] {
    const witnesses = sum(this.fixes.get(origin) ?? [], (fix) => this.witnessesIn(group, fix, origin));
    const isLed = group.signatures.has(this.known.get(origin)?.lead ?? "");
    return [Number(!this.formerIds.has(group)), witnesses, membersFrom(origin, group), Number(isLed)];
  }

  /**
   * Of clusters that meet, the id that stays is one with a fix. Else it is the oldest of those whose signature is
   * unchanged, and else that of the largest.
   */
  private keepId(group: Group, meeting: readonly [KnownCluster, ...KnownCluster[]]): Placement {
    const intact = new Set(group.clusters);
    const isUnchanged = ({ id, lead }: KnownCluster): boolean => intact.has(id) || group.signatures.has(lead ?? "");
    const kept = best(
      meeting.toSorted((a, b) => (a.id < b.id ? -1 : 1)),
      (each) => [
        Number(this.fixes.has(each.id)),
        isUnchanged(each) ? Number.POSITIVE_INFINITY : membersFrom(each.id, group),
        -each.firstSeen,
      ],
    );
    const [oldest] = group.parts;
    return {
      id: kept.id,
      lead: (isUnchanged(kept) ? kept.lead : null) ?? oldest.signature,
      firstSeen: meeting.reduce((earliest, { firstSeen }) => Math.min(earliest, firstSeen), oldest.firstSeen),
      ignored: this.isIgnored(group),
      signatures: [...group.signatures],
      absorbed: meeting.flatMap(({ id }) => (id === kept.id ? [] : id)),
      parent: null,
      fixes: [],
    };
  }

  /** A part that is split off shares the fixes that it holds a witness of, and those that have no witness. */
  private newCluster(group: Group): Placement {
    const [oldest] = group.parts;
    const origins = originsOf(group);
    const formerId = this.formerIds.get(group);
    const id = formerId ?? this.freeIdFor(oldest);
    const fixes = origins.flatMap((origin) =>
      (this.fixes.get(origin) ?? []).filter(
        (fix) => fix.criterion.witnesses.length === 0 || this.witnessesIn(group, fix, origin) > 0,
      ),
    );
    const largest = origins.length > 0 ? best(origins, (origin) => [membersFrom(origin, group)]) : null;
    return {
      id,
      lead: formerId ?? oldest.signature,
      firstSeen: oldest.firstSeen,
      ignored: this.known.get(id)?.ignored ?? this.isIgnored(group),
      signatures: [...group.signatures],
      absorbed: [],
      parent: this.known.get(formerId ?? "")?.successor ?? largest,
      fixes: formerId === undefined ? fixes.map((fix) => fix.id) : [],
    };
  }

  /** The signature's own id, unless that has gone with other observations. */
  private freeIdFor({ signature }: SignatureGroup): string {
    const holder = this.known.get(signature);
    if (!holder || (holder.successor === null && !holder.hasSignatures && !this.successors.has(signature)))
      return signature;
    let id = contentId("cl", signature);
    while (this.store.grouping.known([id]).size > 0) id = contentId("cl", id);
    return id;
  }

  /** As most of its observations were before. New observations have no say. */
  private isIgnored(group: Group): boolean {
    const sources = [...group.clusters, ...originsOf(group)];
    const ignored = sources.filter((id) => this.known.get(id)?.ignored);
    if (ignored.length === 0 || ignored.length === sources.length) return ignored.length > 0;
    const weightOf = (id: string): number => group.origins.get(id) ?? this.store.grouping.countAssigned(id);
    return sum(ignored, weightOf) * 2 > sum(sources, weightOf);
  }

  private witnessesIn(group: Group, fix: StoredFix, origin: string): number {
    const calls = fix.criterion.witnesses.map(({ call }) => call);
    const key = `${fix.id} ${origin}`;
    const signatures = this.witnessed.get(key) ?? this.store.grouping.listSignatures(origin, calls);
    this.witnessed.set(key, signatures);
    return signatures.filter((signature) => group.signatures.has(signature)).length;
  }
}

function originsOf({ origins }: Group): string[] {
  return [...origins.keys()];
}

function membersFrom(origin: string, { origins }: Group): number {
  return origins.get(origin) ?? 0;
}

/** The item with the highest scores, the earlier scores deciding first. The first item wins a tie. */
function best<Item>(items: readonly Item[], scoresOf: (item: Item) => readonly number[]): Item {
  const scored = items.map((item) => ({ item, scores: scoresOf(item) }));
  return scored.reduce((leader, next) => {
    const deciding = next.scores.findIndex((score, index) => score !== leader.scores[index]);
    return (next.scores[deciding] ?? 0) > (leader.scores[deciding] ?? 0) ? next : leader;
  }).item;
}
