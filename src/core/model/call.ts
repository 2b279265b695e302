import { sum } from "./collections.js";
import type { Change } from "./correction.js";
import type { ShellName } from "./shells.js";
import type { Diagnosis } from "./signature.js";

/** `excused`: declined, interrupted, or cancelled with a sibling. `unknown`: no result was recorded. */
export type CallStatus = "ok" | "failed" | "excused" | "unknown";

export type Excuse = "declined" | "interrupted" | "cancelled";

/** `policy`: a permission rule, a hook or the client's own check refused the call, and nobody was asked. */
export type Decliner = "user" | "policy";

/** What a tool does, whatever its client calls it. An `ask` waits for a person. */
export type ToolKind = "shell" | "read" | "edit" | "search" | "ask" | "other";

/** What the agent asked for. */
export interface CallRequest {
  readonly tool: string;
  readonly kind: ToolKind;
  /** The command line of a shell call, the file of a read or an edit, the pattern of a search. */
  readonly input: string | null;
  /** Where the call started. */
  readonly directory: string | null;
}

/** What came back. */
export interface CallResult {
  readonly output: string;
  /** Null where the client does not record it. */
  readonly exitCode: number | null;
  /** The client itself marked the call as an error. */
  readonly flagged: boolean;
  readonly excuse: Excuse | null;
  /** Given only by a client that records it. */
  readonly declinedBy?: Decliner | null;
}

export interface Failure {
  readonly cluster: string;
  readonly diagnosis: Diagnosis;
  /** The line of output that gave it away. */
  readonly message: string;
  /** The `offset` of the invocation that failed, within a shell call's command line. */
  readonly culprit: number | null;
  /** The call looked fine to the client: a pipe or a later command hid the exit code. */
  readonly hidden: boolean;
  /** One of our guards stopped the call before it ran. */
  readonly stopped: boolean;
}

/** One tool call and its result, as stored: redacted, with times in milliseconds since 1970. */
export interface Call extends CallRequest {
  /** Unique for its client. It is `clientId`, unless that is only a counter. */
  readonly id: string;
  readonly clientId: string;
  readonly agent: string;
  readonly episode: string;
  /** Orders the calls of a thread; timestamps can step backwards. */
  readonly position: number;
  /** The model reply that made the call. */
  readonly reply: string | null;
  readonly startedAt: number;
  readonly endedAt: number | null;
  /** False if `input` was shortened, had a secret removed or is not what ran, so that it cannot be replayed. */
  readonly verbatim: boolean;
  /** The shell that ran a shell call. Null where neither the transcript nor the kind of client tells. */
  readonly shell: ShellName | null;
  readonly status: CallStatus;
  readonly excuse: Excuse | null;
  /** Null unless the call was declined, and its client recorded by whom. */
  readonly declinedBy: Decliner | null;
  readonly exitCode: number | null;
  /** Both ends of the output, kept only for calls that did not succeed. */
  readonly output: string | null;
  readonly failure: Failure | null;
}

export type FailedCall = Call & { readonly failure: Failure };

export function isFailed<Candidate extends Call>(call: Candidate): call is Candidate & FailedCall {
  return call.failure !== null;
}

/** The cost of getting from a failure to its recovery. Tokens leave out cache reads; seconds, waiting for a person. */
export interface Detour {
  readonly calls: number;
  readonly seconds: number;
  readonly tokens: number;
}

export function detourBy(amountOf: (part: keyof Detour) => number): Detour {
  return { calls: amountOf("calls"), seconds: amountOf("seconds"), tokens: amountOf("tokens") };
}

export function totalDetour(items: readonly { readonly detour: Detour }[]): Detour {
  return detourBy((part) => sum(items, ({ detour }) => detour[part]));
}

/** The later call that did the same job and worked. */
export interface Recovery {
  readonly call: string;
  /** How its command differs from the failed one, where the difference can be stated as a rule. */
  readonly change: Change | null;
  /** The step in between that may have been the cure: a read before an edit, or the last call that changed something. */
  readonly after: Pick<CallRequest, "kind" | "input"> | null;
}

/** What followed a failed call. */
export interface RecoveryAndDetour {
  readonly recovery: Recovery | null;
  readonly detour: Detour;
}
