import { chunksOf } from "../../core/model/collections.js";
import type { Store } from "../../platform/store/store.js";
import type { History } from "../detectors/detector.js";
import { DETECTORS, OBSERVATION_TYPES, observe } from "../detectors/registry.js";
import { labelEpisode } from "../label/episode.js";

const EPISODES_PER_TRANSACTION = 200;

/** Brings the labels and observations of stale episodes up to date with their stored calls. It needs no transcript. */
export function relabelStaleEpisodes(store: Store): void {
  const history = storedHistory(store);
  while (store.episodes.stale(1).length > 0) {
    store.transaction(() => {
      const episodes = store.episodes.stale(EPISODES_PER_TRANSACTION);
      const observations = episodes.flatMap((episode) => {
        const { id } = episode;
        const calls = history.callsOf(id);
        store.episodes.relabel(
          id,
          labelEpisode(episode, calls, history.episodeAfter(id), store.outcomes.findCapture(id)),
        );
        return observe(episode, calls, history);
      });
      const ids = episodes.map(({ id }) => id);
      store.intake.replaceObservations(ids, OBSERVATION_TYPES, observations);
    });
  }
}

/** Runs each detector that is new to this store, or has a new version, over the episodes that were stored without it. */
export function runChangedDetectors(store: Store): void {
  const known = store.observations.detectorVersions();
  const changed = DETECTORS.filter(({ type, version }) => known.get(type) !== version);
  if (changed.length === 0 && known.size === DETECTORS.length) return;
  const history = storedHistory(store);
  const types = changed.map(({ type }) => type);
  const detectIn = (ids: readonly string[]): void => {
    const episodes = ids.flatMap((id) => store.episodes.find(id) ?? []);
    const observations = episodes.flatMap((episode) => observe(episode, history.callsOf(episode.id), history, changed));
    store.intake.replaceObservations(ids, types, observations);
  };
  store.evenIfReadOnly(() => {
    for (const ids of chunksOf(store.episodes.ids(), EPISODES_PER_TRANSACTION)) store.transaction(() => detectIn(ids));
    store.transaction(() => store.observations.setDetectors(DETECTORS));
  });
}

function storedHistory({ calls, episodes }: Store): History {
  return {
    callsOf: (episode, limit) => calls.ofEpisode(episode, limit),
    episodeAfter: (episode) => episodes.after(episode),
    replyTokens: (agent, replies) => episodes.replyTokens(agent, replies),
  };
}
