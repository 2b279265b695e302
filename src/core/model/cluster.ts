import type { Aftermath, Call, Detour, FailedCall } from "./call.js";
import type { Correction } from "./correction.js";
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

/** A member of a cluster. */
export interface Occurrence extends PlacedCall, Aftermath {
  readonly failure: FailedCall["failure"];
  /** When its session began, which is when the agent read its instructions. */
  readonly sessionStartedAt: number;
  /** The call that `recovery` names. */
  readonly recoveredBy: Pick<Call, "tool" | "input"> | null;
  /** The signature that this call was given, on one line. `failure.diagnosis` is its cluster's. */
  readonly ownSignature: string;
  /** The version of the rules that gave it. */
  readonly rulesVersion: number;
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

/** Failures that one fix would cure. */
export interface Cluster {
  readonly id: string;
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
  /** Whether a proven fix may land without a person: it is friction, not ignored, and failed in enough sessions. */
  readonly eligible: boolean;
  /** How many different signatures its calls have. */
  readonly signatures: number;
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
