import type { Store } from "../../platform/store/store.js";
import { regroup } from "../cluster/regroup.js";
import { LABEL_VERSION } from "../label/version.js";
import { admit } from "./forgotten.js";
import { attributeCopies } from "./forks.js";
import { isLast, type ReadBatch } from "./reading.js";
import { relabelStaleEpisodes } from "./relabel.js";
import { supersedeImportedEpisodes } from "./supersede.js";

/** Fewer commits write fewer pages twice. Smaller ones hold the lock for less time, and lose less to a crash. */
const COMMIT_WEIGHT = 1024 * 1024;

/** Stores instalments in the order given, several to a transaction. */
export class Writer {
  private waiting: ReadBatch[] = [];
  private weight = 0;

  constructor(private readonly store: Store) {}

  add(instalment: ReadBatch): void {
    this.waiting.push(instalment);
    this.weight += instalment.weight;
    if (this.weight < COMMIT_WEIGHT) return;
    this.commit();
    // In mid-file the last episode is still growing, and a long one would be labelled over and over.
    if (isLast(instalment)) relabelStaleEpisodes(this.store);
  }

  finish(): void {
    if (this.waiting.length > 0) this.commit();
    settle(this.store);
  }

  private commit(): void {
    saveInstalments(this.store, this.waiting);
    this.waiting = [];
    this.weight = 0;
  }
}

export function saveInstalments(store: Store, instalments: readonly ReadBatch[]): void {
  store.transaction(() => {
    // What is kept out can depend on what has just been stored.
    const groups = store.forgotten.isEmpty ? [instalments] : instalments.map((instalment) => [instalment]);
    const names = new Set<string>();
    for (const group of groups) {
      const admitted = group.map((instalment) => admit(store, instalment));
      const rows = admitted.map((instalment) => instalment.rows);
      const cursors = admitted.flatMap(({ cursor }) => cursor ?? []);
      store.intake.saveAll(rows, cursors[0]?.labelVersion ?? LABEL_VERSION);
      for (const cursor of cursors) store.cursors.save(cursor);
      for (const { session, subagent } of rows.flatMap(({ episodes }) => episodes))
        names.add(session).add(subagent ?? session);
    }
    store.episodes.adoptSubagents([...names]);
  });
}

/** Finishes what was stored, by this run or by one that died. */
export function settle(store: Store): void {
  attributeCopies(store);
  supersedeImportedEpisodes(store);
  relabelStaleEpisodes(store);
  regroup(store);
}
