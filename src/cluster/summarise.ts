import { HOOKED_AGENTS } from "../agents/registry.js";
import type { Cluster, ClusterState, Occurrence } from "../model/cluster.js";
import { distinct, groupBy, sum } from "../model/collections.js";
import { type Fix, isInScope, type StoredFix, setupOf } from "../model/fix.js";
import { formatSignature } from "../model/signature.js";
import { type GateSettings, isSeenOftenEnough } from "./eligibility.js";
import { locusOf } from "./locus.js";
import { occasionsOf } from "./rank.js";
import { findWorkaround, sessionsIn } from "./workaround.js";

export type Members = readonly [Occurrence, ...Occurrence[]];

/** Describes a cluster from its members, oldest first, and the fixes proposed for it. */
export function summariseCluster(
  members: Members,
  fixes: readonly StoredFix[],
  isIgnored: boolean,
  gate: GateSettings,
): Cluster {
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
    state: isIgnored ? "ignored" : stateOf(members, fixes),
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

/** Whether a fix's scope and client take in the place where this failure happened. */
export function covers(fix: Fix, { agent, project }: Pick<Occurrence, "agent" | "project">): boolean {
  if (!isInScope(fix.scope, project)) return false;
  if (fix.kind === "environment") return true;
  return (fix.kind === "guard" ? HOOKED_AGENTS.map(({ name }) => name) : fix.agents).includes(agent);
}

/** Applying a set-up command only approves it. A green replay is the one sign that it was run, and worked. */
export function isInForce(fix: StoredFix): boolean {
  const isSetup = setupOf(fix) !== null;
  return fix.state === "applied" && (!isSetup || fix.verdict === "confirmed" || fix.verdict === "already_green");
}

function stateOf(members: Members, fixes: readonly StoredFix[]): ClusterState {
  const { applied, since, returns } = afterFixes(members, fixes);
  if (returns.length > 0) return "regressed";
  if (applied.length > 0 && since.length === 0) return "fixed";
  return sessionsIn(members) > 1 ? "recurring" : "new";
}

/** The fixes in force, the failures since the last of them landed, and those of these that a fix should have prevented. */
export function afterFixes(
  members: Members,
  fixes: readonly StoredFix[],
): { applied: StoredFix[]; since: Occurrence[]; returns: Occurrence[] } {
  const applied = fixes.filter((fix) => isInForce(fix) && members.some((member) => covers(fix, member)));
  const landedAt = Math.max(...applied.map((fix) => Date.parse(fix.changedAt)));
  // A call that a guard stopped is the guard at work, not the failure's return.
  const later = members.filter(({ startedAt, failure }) => startedAt > landedAt && !failure.stopped);
  const since = later.filter((member) => {
    const covering = applied.filter((fix) => covers(fix, member));
    return covering.length === 0 || covering.some((fix) => hadLandedFor(fix, member));
  });
  return { applied, since, returns: since.filter((member) => applied.some((fix) => covers(fix, member))) };
}

/** Advice is read as a session begins, so one that was already under way never saw it. */
function hadLandedFor({ kind, changedAt }: StoredFix, { sessionStartedAt }: Occurrence): boolean {
  return kind === "guard" || kind === "environment" || sessionStartedAt > Date.parse(changedAt);
}
