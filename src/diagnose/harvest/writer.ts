import type { Store } from "../../platform/store/store.js";
import { regroup } from "../cluster/regroup.js";
import { LABEL_VERSION } from "../label/version.js";
import { dropForgotten } from "./forgotten.js";
import { attributeCopies } from "./forks.js";
import { isLast, type ReadBatch } from "./reading.js";
import { relabelStaleEpisodes } from "./relabel.js";
import { supersedeImportedEpisodes } from "./supersede.js";

/** Fewer commits write fewer pages twice. Smaller ones hold the lock for less time, and lose less to a crash. */
const COMMIT_WEIGHT = 1024 * 1024;

/** Stores batches in the order given, several to a transaction. */
export class BatchWriter {
  private waiting: ReadBatch[] = [];
  private weight = 0;

  constructor(private readonly store: Store) {}

  add(batch: ReadBatch): void {
    this.waiting.push(batch);
    this.weight += batch.weight;
    if (this.weight < COMMIT_WEIGHT) return;
    this.commit();
    // In mid-file the last episode is still growing, and a long one would be labelled over and over.
    if (isLast(batch)) relabelStaleEpisodes(this.store);
  }

  finish(): void {
    if (this.waiting.length > 0) this.commit();
    finishIntake(this.store);
  }

  private commit(): void {
    saveBatches(this.store, this.waiting);
    this.waiting = [];
    this.weight = 0;
  }
}

export function saveBatches(store: Store, batches: readonly ReadBatch[]): void {
  store.transaction(() => {
    // What is kept out can depend on what has just been stored.
    const groups = store.forgotten.isEmpty ? [batches] : batches.map((batch) => [batch]);
    const names = new Set<string>();
    for (const group of groups) {
      const admitted = group.map((batch) => dropForgotten(store, batch));
      const rows = admitted.map((batch) => batch.rows);
      const cursors = admitted.flatMap(({ cursor }) => cursor ?? []);
      store.intake.saveAll(rows, cursors[0]?.labelVersion ?? LABEL_VERSION);
      for (const cursor of cursors) store.cursors.save(cursor);
      for (const { session, subagent } of rows.flatMap(({ episodes }) => episodes))
        names.add(session).add(subagent ?? session);
    }
    store.episodes.adoptSubagents([...names]);
  });
}

/** Attributes, labels and clusters what was stored, by this run or by one that crashed. */
export function finishIntake(store: Store): void {
  attributeCopies(store);
  supersedeImportedEpisodes(store);
  relabelStaleEpisodes(store);
  regroup(store);
}
