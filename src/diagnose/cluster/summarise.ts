import { totalDetour } from "../../core/model/call.js";
import { type Cluster, isOccurrence, type Occurrence } from "../../core/model/cluster.js";
import { distinct, groupBy } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { StoredFix } from "../../core/model/fix.js";
import type { Observation } from "../../core/model/observation.js";
import type { Policy } from "../../core/model/policy.js";
import { formatSignature } from "../../core/model/signature.js";
import { count } from "../../core/model/text.js";
import { readConfig } from "../../platform/config/config.js";
import { detectorFor } from "../detectors/registry.js";
import { failureScopeOf } from "./locus.js";
import { dailySessionsOf } from "./rank.js";
import { gapsIn, type Reach, standingsOf } from "./standing.js";
import { stateOf } from "./state.js";
import { findWorkaround, sessionsIn } from "./workaround.js";

/** Observations of one cluster, oldest first. */
export type Members<Member extends Observation = Occurrence> = readonly [Member, ...Member[]];

/** What a cluster's state and eligibility depend on, besides its members. */
export interface ClusterContext {
  readonly fixes: readonly StoredFix[];
  readonly isIgnored: boolean;
  readonly gate: GateSettings;
  readonly reach: Reach;
}

/** Describes a cluster from its members, oldest first. */
export function summariseCluster(
  members: Members<Observation>,
  { fixes, isIgnored, gate, reach }: ClusterContext,
): Cluster {
  const { cluster: id, type, diagnosis } = members[0];
  const sessions = sessionsIn(members);
  const failures = members.filter(isOccurrence);
  const detour = totalDetour(members);
  const workaround = findWorkaround(members);
  return {
    id,
    type,
    title: diagnosis.title,
    signature: formatSignature(diagnosis.signature),
    cause: diagnosis.signature,
    class: diagnosis.class,
    nature: diagnosis.nature,
    state: stateOf(standingsOf(members, fixes, reach), sessions, isIgnored),
    gaps: gapsIn(members, fixes, reach),
    about: failureScopeOf(members, workaround),
    eligible: type === "failure" && diagnosis.nature === "friction" && !isIgnored && isSeenOftenEnough(sessions, gate),
    signatures: distinct(members.flatMap(({ stopped, ownSignature }) => (stopped ? [] : ownSignature))).length || 1,
    calls: members.length,
    hidden: failures.filter(({ failure }) => failure.hidden).length,
    recovered: failures.filter(({ recovery }) => recovery !== null).length,
    sessions,
    days: dailySessionsOf(members).length,
    agents: bySessionCount(members, ({ agent }) => agent),
    projects: bySessionCount(members, ({ project }) => project),
    firstSeen: new Date(members[0].startedAt).toISOString(),
    lastSeen: new Date((members.at(-1) as Observation).startedAt).toISOString(),
    detour: { ...detour, seconds: Math.round(detour.seconds) },
    workaround,
  };
}

/** The members' values for a key, those seen in the most sessions first. */
export function bySessionCount(
  members: readonly Observation[],
  keyOf: (member: Observation) => string | null,
): string[] {
  const reach = [...groupBy(members, keyOf)].map(([key, group]) => ({ key, sessions: sessionsIn(group) }));
  return reach.sort((a, b) => b.sessions - a.sessions).flatMap(({ key }) => key ?? []);
}

/** The gate's settings, or why they cannot be read. The gate then lands nothing, but clusters can still be listed. */
export type GateSettings = Policy | FlywheelError;

export function readGateSettings(home: string): GateSettings {
  try {
    return readConfig(home).gate;
  } catch (error) {
    if (error instanceof FlywheelError) return error;
    throw error;
  }
}

export function isSeenOftenEnough(sessions: number, gate: GateSettings): boolean {
  return !(gate instanceof FlywheelError) && sessions >= gate.minSessions;
}

/** Whether a fix could land without a person, in words. Null where no fix is wanted. */
export function describeEligibility({ type, eligible, nature, state }: Cluster, gate: GateSettings): string | null {
  if (type !== "failure" || nature === "work" || state === "ignored" || state === "fixed") return null;
  if (gate instanceof FlywheelError) return `none while the settings are wrong. ${gate.message}`;
  if (gate.alwaysAsk) return "none, because gate.alwaysAsk is set";
  return eligible
    ? "eligible, once a fix is proven and passes the gate"
    : `not until the call has failed in ${count(gate.minSessions, "session")}`;
}

/** Why a cluster's members belong together. */
export interface Membership {
  readonly reason: string;
  /** Commonest first. */
  readonly signatures: readonly MemberSignature[];
  /** Calls that have no signature of their own, because a guard for this cluster stopped them. */
  readonly stopped: number;
}

export interface MemberSignature {
  readonly signature: string;
  readonly calls: number;
  /** The version of the rules that gave it to its newest call. */
  readonly rulesVersion: number;
  /** False where only older rules put it here: the transcripts of these calls could not be read again. */
  readonly isCurrent: boolean;
}

/** `current` are the signatures that lead to the cluster under today's rules. */
export function membershipOf(members: Members<Observation>, current: ReadonlySet<string>): Membership {
  const ran = members.filter(({ stopped }) => !stopped);
  const signatures = [...groupBy(ran.toReversed(), ({ ownSignature }) => ownSignature)]
    .map(([signature, calls]) => ({
      signature,
      calls: calls.length,
      rulesVersion: calls[0].rulesVersion,
      isCurrent: current.has(signature),
    }))
    .sort((a, b) => b.calls - a.calls);
  const isMerged = signatures.filter(({ isCurrent }) => isCurrent).length > 1;
  const { type, diagnosis } = members[0];
  const reason =
    ran.length === 0 ? "One guard stopped these calls." : detectorFor(type).explain(diagnosis.signature, isMerged);
  return { reason, signatures, stopped: members.length - ran.length };
}
