import type { FailureClass, Signature } from "./signature.js";

/** A recorded command that failed, and where. */
export interface Witness {
  readonly call: string;
  readonly command: string;
  readonly directory: string;
  readonly project: string;
  readonly culprit: number;
}

/** What the record says of a cure for one witness, besides that it is green. */
export interface PostConditions {
  /** The line that gave the failure away, which must be gone from the output. */
  readonly errorLine: string;
  /** The least number of tests that must pass. Null if the witness runs none. */
  readonly tests: number | null;
  /** Source files that the command or its error names, as they were written. The job must still depend on them. */
  readonly inputs: readonly string[];
  /** Files that the command is told to write. */
  readonly outputs: readonly string[];
}

/** What a fix has to achieve. It is made from the recorded failures alone, before any fix is written. */
export interface Criterion {
  readonly signature: Signature;
  readonly class: FailureClass;
  /** When the failure was first seen in the fix's scope, in milliseconds since 1970. */
  readonly since: number;
  /** Newest first. Empty if no recorded call can be replayed. */
  readonly witnesses: readonly Witness[];
  /** By the witness's `call`. Where they are absent, a replay works them out from its own run without the fix. */
  readonly postConditions?: Readonly<Record<string, PostConditions>>;
  /** A sample of the project's checks that were green when last run, and must stay so. `culprit` is the check. */
  readonly checks?: readonly Witness[];
  /** The share of sessions, chosen by a hash of their ids, that was kept from the writer for trials. */
  readonly heldOutShare?: number;
}
