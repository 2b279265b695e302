import type { Call, Detour, Failure, Recovery } from "./call.js";
import type { Correction } from "./correction.js";
import type { Observation } from "./observation.js";
import type { FailureClass, Nature, Signature } from "./signature.js";

/** `fixed`: a fix is in force wherever the failure happened, and it has not come back. `regressed`: it has. */
export type ClusterState = "new" | "recurring" | "fixed" | "regressed" | "ignored";

/** Narrows what is counted. */
export interface Filter {
  /** A project's path, or the name of its folder. */
  readonly project?: string;
  /** A client, such as `claude-code`. */
  readonly agent?: string;
  readonly since?: Date;
}

/** A call together with where it happened. */
export interface PlacedCall extends Call {
  readonly session: string;
  readonly project: string | null;
}

/** The `evidence` of a `failure`. */
export type FailureEvidence = { readonly hidden: boolean; readonly recovery: Recovery | null };

/** An observation of type `failure`, together with its failed call. */
export interface Occurrence extends PlacedCall, Omit<Observation, keyof PlacedCall> {
  readonly failure: Failure;
  readonly recovery: Recovery | null;
  /** The call that `recovery` names. */
  readonly recoveredBy: Pick<Call, "tool" | "input"> | null;
}

export function isOccurrence(observation: Observation): observation is Occurrence {
  return observation.type === "failure";
}

/** What a failure is a fact about. */
export interface Locus {
  readonly kind: "machine" | "project";
  readonly reason: string;
}

/** What the agent did, in most sessions, to get past a failure. */
export interface Workaround {
  /** Such as "`python3 …` instead of `python …`". */
  readonly summary: string;
  /** Set when the recoveries agree well enough to derive a fix from them. */
  readonly correction: Correction | null;
  /** The sessions that recovered this way, out of those that recovered at all. */
  readonly sessions: number;
  readonly recoveredSessions: number;
}

/** Failures of a cluster that its applied fixes do not reach. */
export interface Gap {
  /** In a sentence or more. */
  readonly reason: string;
  readonly calls: number;
}

/** Observations that one fix would cure. */
export interface Cluster {
  readonly id: string;
  /** The type of its observations, such as `failure`. */
  readonly type: string;
  readonly title: string;
  /** `cause` on one line. */
  readonly signature: string;
  readonly cause: Signature;
  readonly class: FailureClass;
  readonly nature: Nature;
  readonly state: ClusterState;
  /** Why it is not `fixed` although a fix is applied. The widest comes first. */
  readonly gaps: readonly Gap[];
  readonly about: Locus;
  /** Whether a proven fix may land without a person: it is friction that failed in enough sessions, and is not ignored. */
  readonly eligible: boolean;
  /** How many different signatures its members have. */
  readonly signatures: number;
  /** How many members it has, whether or not they are calls. */
  readonly calls: number;
  /** How many of the calls looked fine to the client. */
  readonly hidden: number;
  readonly recovered: number;
  readonly sessions: number;
  /** On how many days, in UTC, a session first met it. */
  readonly days: number;
  /** Widest reach first. */
  readonly agents: readonly string[];
  readonly projects: readonly string[];
  /** ISO dates. */
  readonly firstSeen: string;
  readonly lastSeen: string;
  readonly detour: Detour;
  readonly workaround: Workaround | null;
}
