import type { Store } from "../../platform/store/store.js";
import { type History, judgeEpisode } from "../label/judge.js";

const EPISODES_PER_TRANSACTION = 200;

/** Brings labels, recoveries and detours up to date with the stored calls. It needs no transcript. */
export function relabelStaleEpisodes(store: Store): void {
  const history: History = {
    callsOf: (episode, limit) => store.calls.ofEpisode(episode, limit),
    episodeAfter: (episode) => store.episodes.after(episode),
    captureOf: (episode) => store.outcomes.captureOf(episode),
    replyTokens: (agent, replies) => store.episodes.replyTokens(agent, replies),
  };
  while (store.episodes.stale(1).length > 0) {
    store.transaction(() => {
      for (const episode of store.episodes.stale(EPISODES_PER_TRANSACTION)) {
        const { outcome, aftermaths } = judgeEpisode(episode, history);
        store.episodes.relabel(episode.id, outcome);
        for (const [call, aftermath] of aftermaths) store.calls.saveAftermath(episode.agent, call, aftermath);
      }
    });
  }
}
