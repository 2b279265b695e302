import type { Cluster, Occurrence } from "../../core/model/cluster.js";
import { distinct, groupBy, sum, wordSet } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import { contentId } from "../../core/model/hash.js";
import type { FailureClass, Nature } from "../../core/model/signature.js";
import { type ClusterWithMembers, readClusters } from "../../diagnose/cluster/clusters.js";
import { groupByOverlap } from "../../diagnose/cluster/overlap.js";
import { bySessionCount } from "../../diagnose/cluster/summarise.js";
import { sessionsIn } from "../../diagnose/cluster/workaround.js";
import { CurrentReach } from "../../fix/delivery/reach.js";
import type { Context } from "../../platform/context.js";
import type { Store } from "../../platform/store/store.js";
import type { Selection } from "../../platform/store/tables/selection.js";

const EXEMPLARS = 3;
const SAYS_NOTHING = wordSet("a an the is are it that to of in for fails error");

export interface LongTailSettings {
  /** Clusters with fewer calls than this are the long tail. By default 3. */
  readonly minSize?: number;
  /** The share of their words that two titles must have in common, above 0 and up to 1. By default 0.5. */
  readonly jaccard?: number;
  /** Only so many groups. */
  readonly top?: number;
}

/** Rare failures that look alike. One fix need not cure them, so a group is never stored and gets no fix. */
export interface LooseGroup {
  readonly key: string;
  /** `shell` for every client's shell tool. */
  readonly tool: string;
  readonly errorClass: FailureClass;
  readonly nature: Nature;
  /** Calls. */
  readonly size: number;
  /** The episodes that hold them. */
  readonly members: readonly string[];
  readonly clusters: readonly Pick<Cluster, "id" | "title" | "calls">[];
  readonly sharedWords: readonly string[];
  /** `request` is the user's prompt. */
  readonly exemplars: readonly { readonly request: string; readonly input: string | null; readonly error: string }[];
  readonly span: { readonly sessions: number; readonly projects: number };
}

export interface LongTail {
  /** All the rare clusters, their calls, and the groups that they make, whatever `top` is. */
  readonly totals: { readonly clusters: number; readonly calls: number; readonly groups: number };
  /** Friction first, then the widest. */
  readonly groups: readonly LooseGroup[];
  /** Calls that are like no other. */
  readonly loners: {
    readonly byToolClass: readonly {
      readonly tool: string;
      readonly errorClass: FailureClass;
      readonly count: number;
    }[];
    readonly total: number;
  };
}

type WithMembers = Pick<ClusterWithMembers, "cluster" | "members">;

interface Rare extends WithMembers {
  readonly tool: string;
  readonly words: readonly string[];
}

export function readLongTail(context: Context, selection: Selection, settings: LongTailSettings): LongTail {
  const { store } = context;
  return longTailAmong(store, readClusters(store, selection, new CurrentReach(context)), settings);
}

export function longTailAmong(store: Store, surveyed: Iterable<WithMembers>, settings: LongTailSettings): LongTail {
  const { minSize = 3, jaccard = 0.5, top } = settings;
  if (!(jaccard > 0 && jaccard <= 1))
    throw new FlywheelError(
      "bad_input",
      `A Jaccard index of ${jaccard} is out of range.`,
      "Give one above 0, up to 1.",
    );
  const rare: Rare[] = [];
  for (const each of surveyed) {
    const [{ kind, tool }] = each.members;
    if (each.cluster.calls >= minSize || each.cluster.state === "ignored") continue;
    rare.push({ ...each, tool: kind === "shell" ? kind : tool, words: wordsOf(each.cluster.title) });
  }
  rare.sort((a, b) => b.cluster.calls - a.cluster.calls || (a.cluster.id < b.cluster.id ? -1 : 1));

  const kinds = groupBy(rare, ({ tool, cluster }) => `${tool} ${cluster.class} ${cluster.nature}`);
  const alike = [...kinds.values()].flatMap((kind) => groupByOverlap(kind, ({ words }) => words, jaccard));
  const loners = alike.flatMap((group) => (callsIn(group) === 1 ? group : []));
  const groups = alike
    .filter((group) => callsIn(group) > 1)
    .map((group) => ({ group, isWork: group[0].cluster.nature === "work", sessions: sessionsIn(membersIn(group)) }))
    .sort(
      (a, b) => Number(a.isWork) - Number(b.isWork) || b.sessions - a.sessions || callsIn(b.group) - callsIn(a.group),
    );
  const byToolClass = [...groupBy(loners, ({ tool, cluster }) => `${tool} ${cluster.class}`).values()]
    .map((kind) => ({ tool: kind[0].tool, errorClass: kind[0].cluster.class, count: kind.length }))
    .sort((a, b) => b.count - a.count);
  return {
    totals: { clusters: rare.length, calls: callsIn(rare), groups: groups.length },
    groups: groups.slice(0, top).map(({ group }) => describeGroup(store, group)),
    loners: { byToolClass, total: loners.length },
  };
}

/** Without placeholders and paths. */
function wordsOf(title: string): string[] {
  const words =
    title
      .toLowerCase()
      .replace(/<\w+>|`[^`\s]*\/[^`\s]*`/g, " ")
      .match(/[\p{L}\p{N}_]+(?:[-.'][\p{L}\p{N}_]+)*/gu) ?? [];
  return distinct(words).filter((word) => !SAYS_NOTHING.has(word));
}

function callsIn(group: readonly Rare[]): number {
  return sum(group, ({ cluster }) => cluster.calls);
}

function membersIn(group: readonly Rare[]): Occurrence[] {
  return group.flatMap(({ members }) => members);
}

function describeGroup(store: Store, group: readonly [Rare, ...Rare[]]): LooseGroup {
  const [{ tool, cluster, words }] = group;
  const calls = membersIn(group);
  const clusters = group.map(({ cluster: { id, title, calls } }) => ({ id, title, calls }));
  return {
    key: contentId("lt", clusters.map(({ id }) => id).sort()),
    tool,
    errorClass: cluster.class,
    nature: cluster.nature,
    size: calls.length,
    members: distinct(calls.map(({ episode }) => episode)),
    clusters,
    sharedWords: words.filter((word) => group.every((each) => each.words.includes(word))),
    exemplars: group.slice(0, EXEMPLARS).map(({ members: [{ episode, input, failure }] }) => ({
      request: store.episodes.find(episode)?.prompt ?? "",
      input,
      error: failure.message,
    })),
    span: { sessions: sessionsIn(calls), projects: bySessionCount(calls, ({ project }) => project).length },
  };
}
