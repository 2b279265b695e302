import { traceAftermaths } from "../label/aftermath.js";
import { labelEpisode } from "../label/episode.js";
import { RECOVERY_WINDOW } from "../label/recovery.js";
import { isFailed } from "../model/call.js";
import type { Episode } from "../model/episode.js";
import type { Store } from "../store/store.js";

const EPISODES_PER_TRANSACTION = 500;

/** Brings labels, recoveries and detours up to date with the stored calls. It needs no transcript. */
export function relabelStaleEpisodes(store: Store): void {
  if (store.episodes.stale(1).length > 0) store.episodes.adoptSubagents();
  while (store.episodes.stale(1).length > 0) {
    store.transaction(() => {
      for (const episode of store.episodes.stale(EPISODES_PER_TRANSACTION)) relabel(store, episode);
    });
  }
}

function relabel(store: Store, episode: Episode): void {
  const own = store.calls.ofEpisode(episode.id);
  const next = store.episodes.after(episode.id);
  store.episodes.relabel(episode.id, labelEpisode(episode, own, next));
  if (!own.some(isFailed)) return;

  const calls = next ? [...own, ...store.calls.ofEpisode(next.id, RECOVERY_WINDOW)] : own;
  const replyTokens = store.episodes.replyTokens(
    episode.agent,
    calls.flatMap((call) => call.reply ?? []),
  );
  for (const [call, aftermath] of traceAftermaths(episode.id, { calls, project: episode.project, replyTokens })) {
    store.calls.saveAftermath(episode.agent, call, aftermath);
  }
}
