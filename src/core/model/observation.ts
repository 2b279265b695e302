import type { Call, Detour, ToolKind } from "./call.js";
import type { JsonObject } from "./json.js";
import type { Diagnosis } from "./signature.js";

/** What a detector says of one thing that it saw. */
interface ObservationContent {
  /** The name of the detector, such as `failure` or `declined`. */
  readonly type: string;
  readonly agent: string;
  readonly episode: string;
  /** The id of the call that it is about. Null if it is about the prompt, or the episode as a whole. */
  readonly call: string | null;
  readonly diagnosis: Diagnosis;
  /** The text that shows it, such as a line of an error, or a sentence of a prompt. It may be empty. */
  readonly message: string;
  /** The `offset` of the invocation that it is about, within a shell call's command line. */
  readonly culprit: number | null;
  /** One of our guards stopped the call before it ran. It belongs to that guard's cluster, whatever its signature. */
  readonly stopped: boolean;
  /** What it cost. */
  readonly detour: Detour;
  /** Whatever else its detector recorded. */
  readonly evidence: JsonObject;
}

/** An observation on its way into the store. */
export interface NewObservation extends ObservationContent {
  /** Tells it from the other observations of its type in its episode, so that detecting again replaces it. */
  readonly key: string;
  readonly signatureId: string;
}

/** One thing that a detector saw, as a member of a cluster. Its `diagnosis` is the cluster's. */
export interface Observation extends ObservationContent {
  readonly cluster: string;
  /** The signature that it was given itself, on one line. */
  readonly ownSignature: string;
  /** The version of the labelling rules that gave a failure that signature. It is 0 for any other type. */
  readonly rulesVersion: number;
  readonly session: string;
  readonly project: string | null;
  /** When its call began, or else its episode. */
  readonly startedAt: number;
  /** When its session began, which is when the agent read its instructions. */
  readonly sessionStartedAt: number;
  /** These four are its call's, and null without one. */
  readonly tool: string | null;
  readonly kind: ToolKind | null;
  readonly input: Call["input"];
  readonly directory: Call["directory"];
}
