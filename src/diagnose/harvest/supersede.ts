import { groupBy } from "../../core/model/collections.js";
import type { Store } from "../../platform/store/store.js";
import type { Overlap } from "../../platform/store/tables/imports.js";

/**
 * Where an episode was both imported from flywheel 0.1 and read from its transcript, keeps the transcript's fuller
 * account and the import's gold label. They share no ids, so they are matched by session and time. Imported calls
 * that are later than all that the transcript gave are kept.
 */
export function supersedeImportedEpisodes(store: Store): void {
  if (store.imports.overlaps().length === 0) return;
  store.transaction(() => {
    const emptied: string[] = [];
    for (const [episode, overlaps] of groupBy(store.imports.overlaps(), (overlap) => overlap.episode)) {
      passOnGoldLabel(store, episode, overlaps);
      const erased = overlaps.filter(({ from, to }) => store.eraser.eraseCallsBetween(episode, from, to) > 0);
      if (store.calls.ofEpisode(episode, 1).length === 0) emptied.push(episode);
      else if (erased.length > 0) store.episodes.markStale([episode]);
    }
    store.eraser.eraseEpisodes(emptied);
  });
}

function passOnGoldLabel({ episodes }: Store, id: string, overlaps: readonly Overlap[]): void {
  const imported = episodes.find(id);
  if (imported?.tier !== "gold") return;
  const inside = overlaps.filter(({ startsInside }) => startsInside);
  for (const { harvested } of inside.length > 0 ? inside : overlaps) episodes.setGoldLabel(harvested, imported);
}
