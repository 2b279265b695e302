import type { Trial } from "../model/trial.js";
import { snapshotsIn } from "../run/lab.js";
import type { Store } from "../store/store.js";

/** Removes the trials that rested on what has been forgotten, with their runs and their copies of the project. */
export function eraseOrphanedTrials(store: Store): void {
  const orphans = store.trials.orphans();
  if (orphans.length === 0) return;
  const copiesOf = ({ id, tasks }: Trial): string[] => [
    ...tasks.flatMap(({ episode, workspace }) => (episode && workspace) ?? []),
    ...store.runs.of(id).flatMap(({ job: { task } }) => (task.check ? [] : task.workspace)),
  ];
  const ids = orphans.map(({ id }) => id);
  const kept = new Set(store.trials.list().flatMap((trial) => (ids.includes(trial.id) ? [] : copiesOf(trial))));
  const snapshots = snapshotsIn(store.home);
  // The files go first, so that a `forget` that is interrupted finds them again.
  for (const hash of new Set(orphans.flatMap(copiesOf))) if (!kept.has(hash)) snapshots.remove(hash);
  store.transaction(() => {
    store.runs.erase(ids);
    store.trials.erase(ids);
  });
}
