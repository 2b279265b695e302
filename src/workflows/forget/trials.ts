import type { Store } from "../../platform/store/store.js";

/** Removes the trials that rested on what has been forgotten, with their runs. */
export function eraseOrphanedTrials(store: Store): void {
  store.transaction(() => {
    const ids = store.trials.orphans().map(({ id }) => id);
    store.runs.erase(ids);
    store.trials.erase(ids);
  });
}
