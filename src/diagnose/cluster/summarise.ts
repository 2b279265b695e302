import type { Cluster, Occurrence } from "../../core/model/cluster.js";
import { distinct, groupBy, sum } from "../../core/model/collections.js";
import type { StoredFix } from "../../core/model/fix.js";
import { formatSignature } from "../../core/model/signature.js";
import { type GateSettings, isSeenOftenEnough } from "./eligibility.js";
import { locusOf } from "./locus.js";
import { occasionsOf } from "./rank.js";
import { gapsIn, type Reach, standingsOf } from "./standing.js";
import { stateOf } from "./state.js";
import { findWorkaround, sessionsIn } from "./workaround.js";

export type Members = readonly [Occurrence, ...Occurrence[]];

/** What bears on a cluster besides its members. */
export interface Circumstances {
  readonly fixes: readonly StoredFix[];
  readonly isIgnored: boolean;
  readonly gate: GateSettings;
  readonly reach: Reach;
}

/** Describes a cluster from its members, oldest first. */
export function summariseCluster(members: Members, { fixes, isIgnored, gate, reach }: Circumstances): Cluster {
  const { cluster: id, diagnosis } = members[0].failure;
  const sessions = sessionsIn(members);
  const workaround = findWorkaround(members);
  return {
    id,
    title: diagnosis.title,
    signature: formatSignature(diagnosis.signature),
    cause: diagnosis.signature,
    class: diagnosis.class,
    nature: diagnosis.nature,
    state: stateOf(standingsOf(members, fixes, reach), sessions, isIgnored),
    gaps: gapsIn(members, fixes, reach),
    about: locusOf(members, workaround),
    eligible: diagnosis.nature === "friction" && !isIgnored && isSeenOftenEnough(sessions, gate),
    signatures:
      distinct(members.flatMap(({ failure, ownSignature }) => (failure.stopped ? [] : ownSignature))).length || 1,
    calls: members.length,
    hidden: members.filter(({ failure }) => failure.hidden).length,
    recovered: members.filter(({ recovery }) => recovery !== null).length,
    sessions,
    days: occasionsOf(members).length,
    agents: byReach(members, ({ agent }) => agent),
    projects: byReach(members, ({ project }) => project),
    firstSeen: new Date(members[0].startedAt).toISOString(),
    lastSeen: new Date((members.at(-1) as Occurrence).startedAt).toISOString(),
    detour: {
      calls: sum(members, ({ detour }) => detour.calls),
      seconds: Math.round(sum(members, ({ detour }) => detour.seconds)),
      tokens: sum(members, ({ detour }) => detour.tokens),
    },
    workaround,
  };
}

/** The members' values for a key, those seen in the most sessions first. */
export function byReach(members: readonly Occurrence[], keyOf: (member: Occurrence) => string | null): string[] {
  const reach = [...groupBy(members, keyOf)].map(([key, group]) => ({ key, sessions: sessionsIn(group) }));
  return reach.sort((a, b) => b.sessions - a.sessions).flatMap(({ key }) => key ?? []);
}
