import type { Capture, LabelledEpisode } from "../../core/model/episode.js";
import { resolveId } from "../../core/model/ids.js";
import type { Store } from "../../platform/store/store.js";
import type { EpisodeRecord } from "../cluster/exports.js";

export interface EpisodeView extends Omit<EpisodeRecord, "tokens"> {
  /** Where the prompt was given: as the hook recorded it, else as the transcript has it. */
  readonly branch: string | null;
  /** Known only from the hook. */
  readonly commit: string | null;
  readonly capture: Capture | null;
}

export function describeEpisode(store: Store, episode: LabelledEpisode): EpisodeView {
  const { previous: _previous, interrupted: _interrupted, ...shown } = episode;
  const capture = store.outcomes.captureOf(episode.id);
  const { branch, commit } = capture?.start ?? { branch: episode.branch, commit: null };
  return { ...shown, startedAt: new Date(episode.startedAt).toISOString(), branch, commit, capture };
}

export function resolveEpisode(store: Store, reference: string): LabelledEpisode {
  const whole = store.episodes.find(reference);
  if (whole) return whole;
  const id = resolveId(reference, store.episodes.ids(), "episode", "Run `flywheel episodes` to list them.");
  return store.episodes.find(id) as LabelledEpisode;
}
