import { groupBy, sum } from "../../core/model/collections.js";
import type { StoredFix } from "../../core/model/fix.js";
import { contentId } from "../../core/model/hash.js";
import type { Flow, KnownCluster, Placement } from "../../platform/store/grouping.js";
import type { Store } from "../../platform/store/store.js";

/** Loose failures that belong together under today's rules. */
export interface Group {
  /** Oldest first. */
  readonly flows: readonly [Flow, ...Flow[]];
  readonly signatures: ReadonlySet<string>;
  /** The clusters that they were in, each with how many of them it held. */
  readonly origins: ReadonlyMap<string, number>;
  /** The standing clusters that they join. */
  readonly clusters: readonly string[];
}

/** Decides which id each group gets, so that every id, state and fix that people know still leads to its failures. */
export class ClusterIdAssigner {
  private readonly known: Map<string, KnownCluster>;
  private readonly fixes: Map<string, StoredFix[]>;
  /** For each cluster that was taken apart, the group that gets its id. */
  private readonly heirs = new Map<string, Group>();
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
      const returning = group.flows.find(
        ({ signature, origin }) => origin && this.known.get(signature)?.successor === origin,
      );
      if (returning) this.formerIds.set(group, returning.signature);
    }
    const claims = groups.flatMap((group) => originsOf(group).map((origin) => ({ origin, group })));
    for (const [origin, rivals] of groupBy(claims, (claim) => claim.origin))
      this.heirs.set(origin, best(rivals, ({ group }) => this.claimTo(origin, group)).group);
  }

  placements(): Placement[] {
    return this.groups.map((group) => {
      const inherited = originsOf(group).filter((origin) => this.heirs.get(origin) === group);
      const [first, ...others] = [...group.clusters, ...inherited].map((id) => this.known.get(id) as KnownCluster);
      return first ? this.continued(group, [first, ...others]) : this.founded(group);
    });
  }

  /** An id follows the witnesses of its fixes, else most of its failures, else its own signature. */
  private claimTo(origin: string, group: Group): number[] {
    const witnesses = sum(this.fixes.get(origin) ?? [], (fix) => this.witnessesIn(group, fix, origin));
    const isLed = group.signatures.has(this.known.get(origin)?.lead ?? "");
    return [Number(!this.formerIds.has(group)), witnesses, callsFrom(origin, group), Number(isLed)];
  }

  /**
   * Of clusters that meet, the id that stays is one with a fix. Else it is the oldest of those whose signature is
   * unchanged, and else that of the largest.
   */
  private continued(group: Group, meeting: readonly [KnownCluster, ...KnownCluster[]]): Placement {
    const standing = new Set(group.clusters);
    const isUnchanged = ({ id, lead }: KnownCluster): boolean => standing.has(id) || group.signatures.has(lead ?? "");
    const kept = best(
      meeting.toSorted((a, b) => (a.id < b.id ? -1 : 1)),
      (each) => [
        Number(this.fixes.has(each.id)),
        isUnchanged(each) ? Number.POSITIVE_INFINITY : callsFrom(each.id, group),
        -each.firstSeen,
      ],
    );
    const [oldest] = group.flows;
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
  private founded(group: Group): Placement {
    const [oldest] = group.flows;
    const origins = originsOf(group);
    const formerId = this.formerIds.get(group);
    const id = formerId ?? this.freeIdFor(oldest);
    const fixes = origins.flatMap((origin) =>
      (this.fixes.get(origin) ?? []).filter(
        (fix) => fix.criterion.witnesses.length === 0 || this.witnessesIn(group, fix, origin) > 0,
      ),
    );
    const largest = origins.length > 0 ? best(origins, (origin) => [callsFrom(origin, group)]) : null;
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

  /** The signature's own id, unless that has gone with other failures. */
  private freeIdFor({ signature }: Flow): string {
    const holder = this.known.get(signature);
    if (!holder || (holder.successor === null && !holder.hasSignatures && !this.heirs.has(signature))) return signature;
    let id = contentId("cl", signature);
    while (this.store.grouping.known([id]).size > 0) id = contentId("cl", id);
    return id;
  }

  /** As most of its failures were before. New failures have no say. */
  private isIgnored(group: Group): boolean {
    const sources = [...group.clusters, ...originsOf(group)];
    const ignored = sources.filter((id) => this.known.get(id)?.ignored);
    if (ignored.length === 0 || ignored.length === sources.length) return ignored.length > 0;
    const weightOf = (id: string): number => group.origins.get(id) ?? this.store.grouping.sizeOf(id);
    return sum(ignored, weightOf) * 2 > sum(sources, weightOf);
  }

  private witnessesIn(group: Group, fix: StoredFix, origin: string): number {
    const calls = fix.criterion.witnesses.map(({ call }) => call);
    const key = `${fix.id} ${origin}`;
    const signatures = this.witnessed.get(key) ?? this.store.grouping.signaturesOf(origin, calls);
    this.witnessed.set(key, signatures);
    return signatures.filter((signature) => group.signatures.has(signature)).length;
  }
}

function originsOf({ origins }: Group): string[] {
  return [...origins.keys()];
}

function callsFrom(origin: string, { origins }: Group): number {
  return origins.get(origin) ?? 0;
}

/** The item with the highest marks, the earlier marks deciding first. The first item wins a tie. */
function best<Item>(items: readonly Item[], marksOf: (item: Item) => readonly number[]): Item {
  const marked = items.map((item) => ({ item, marks: marksOf(item) }));
  return marked.reduce((leader, next) => {
    const deciding = next.marks.findIndex((mark, index) => mark !== leader.marks[index]);
    return (next.marks[deciding] ?? 0) > (leader.marks[deciding] ?? 0) ? next : leader;
  }).item;
}
