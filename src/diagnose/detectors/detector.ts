import type { Call, Detour } from "../../core/model/call.js";
import { groupBy } from "../../core/model/collections.js";
import type { Episode } from "../../core/model/episode.js";
import { contentId } from "../../core/model/hash.js";
import type { JsonObject } from "../../core/model/json.js";
import type { NewObservation } from "../../core/model/observation.js";
import type { FailureClass, Nature, Signature } from "../../core/model/signature.js";

/**
 * Finds one type of observation in episodes. It is pure and sees only what is stored, which is redacted, so it can be run
 * again when the transcripts are gone. Storing, clustering, ranking, ignoring and watching are the same for every type.
 */
export interface Detector<Type extends string = string> {
  /** What `clusters --type` takes. It is stored, so it cannot change. */
  readonly type: Type;
  /** Raise it when `detect` changes. Each store then runs the detector over all its episodes again. */
  readonly version: number;
  /** What one observation is called, in the singular, such as "declined call". */
  readonly noun: string;
  /** `calls` are the episode's own, in order. */
  detect(episode: Episode, calls: readonly Call[], history: History): Iterable<Detection>;
  /** Says in a sentence why a cluster's members belong together. `isMerged`: they have similar signatures, not one. */
  explain(signature: Signature, isMerged: boolean): string;
  /** Signatures that share one of these keys join one cluster. By default only equal signatures do. */
  similarityKeys?(signature: Signature, nature: Nature): number[];
}

/** Where an episode's neighbours are looked up: in the store, or among rows that are not stored yet. */
export interface History {
  /** In order. */
  callsOf(episode: string, limit?: number): readonly Call[];
  episodeAfter(episode: string): Episode | null;
  /** The input and output tokens of these replies, without cache reads. */
  replyTokens(agent: string, replies: readonly string[]): ReadonlyMap<string, number>;
}

/** One thing that a detector saw. `Observation` describes the fields that it has too. */
export interface Detection {
  /** What the members of its cluster have in common. One call, or one prompt, counts once for each signature. */
  readonly signature: Signature;
  /** The cluster's heading. It is stored with the signature, so it must say no more than that does. */
  readonly title: string;
  readonly message: string;
  /** One of the episode's own calls. Leave it out for the prompt, or the episode as a whole. */
  readonly call?: Call;
  readonly culprit?: number | null;
  /** By default nothing. */
  readonly detour?: Detour;
  readonly evidence?: JsonObject;
  /** By default `other` and `friction`. */
  readonly class?: FailureClass;
  readonly nature?: Nature;
  /** By default a hash of the type and the signature. For a `stopped` call, the id of its guard's cluster. */
  readonly signatureId?: string;
  readonly stopped?: boolean;
}

const NO_DETOUR: Detour = { calls: 0, seconds: 0, tokens: 0 };

/** Completes what one detector saw in one episode. */
export function toObservations(
  type: string,
  { id: episode, agent }: Pick<Episode, "id" | "agent">,
  detections: Iterable<Detection>,
): NewObservation[] {
  return [...groupBy(detections, ({ call }) => call?.id ?? null)].flatMap(([call, own]) =>
    own.map((each): NewObservation => {
      const { signature, title, message, signatureId = contentId("cl", { type, ...signature }) } = each;
      return {
        type,
        agent,
        episode,
        call,
        // A call's only observation keeps its key when its signature changes, so that its cluster's id can follow it.
        key: own.length === 1 ? (call ?? "") : `${call ?? ""} ${signatureId}`,
        signatureId,
        diagnosis: { signature, title, class: each.class ?? "other", nature: each.nature ?? "friction" },
        message,
        culprit: each.culprit ?? null,
        stopped: each.stopped ?? false,
        detour: each.detour ?? NO_DETOUR,
        evidence: each.evidence ?? {},
      };
    }),
  );
}
