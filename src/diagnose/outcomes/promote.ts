import { rmSync, statSync } from "node:fs";
import { groupBy } from "../../core/model/collections.js";
import type { LabelledEpisode } from "../../core/model/episode.js";
import type { Context } from "../../platform/context.js";
import type { LogRow } from "../../platform/home/capture-log.js";
import type { Store } from "../../platform/store/store.js";
import { relabelStaleEpisodes } from "../harvest/relabel.js";
import { eraseIfForgotten, type Log, readLogs } from "./logs.js";
import { captureFrom, pairByTime, turnsOf } from "./turns.js";

export interface PromoteReport {
  /** The episodes that got a commit, a branch or an outcome from the hook in this run. */
  readonly promoted: number;
  /** Those of them whose label changed. */
  readonly relabelled: number;
  /** Recorded turns that match no stored episode. Most have not been harvested yet. */
  readonly waiting: number;
  /** Lines that were skipped. */
  readonly unreadable: number;
}

const DAY_MS = 86_400_000;
/** How long a log stays after its last row: once all of it is stored, and otherwise. */
const KEPT_MS = { stored: 7 * DAY_MS, waiting: 90 * DAY_MS };

/** Moves what the hook recorded into the store, and relabels the episodes that it is about. */
export function promote({ store, now }: Context): PromoteReport {
  const promoted: LabelledEpisode[] = [];
  const skipped = { waiting: 0, unreadable: 0 };
  // A dry run or a copy works from the home's logs, and must leave them for the home.
  const ownsLogs = store.isLive;
  for (const log of readLogs(store.home)) {
    if (ownsLogs && eraseIfForgotten(store, log)) continue;
    const { changed, waiting } = store.transaction(() => takeIn(store, log));
    for (const episode of changed) promoted.push(episode);
    skipped.waiting += waiting;
    skipped.unreadable += log.unreadable;
    const idleMs = now() - (statSync(log.path, { throwIfNoEntry: false })?.mtimeMs ?? now());
    if (ownsLogs && idleMs > KEPT_MS[waiting + log.unreadable > 0 ? "waiting" : "stored"])
      rmSync(log.path, { force: true });
  }
  relabelStaleEpisodes(store);
  const relabelled = promoted.filter(({ id, method }) => store.episodes.find(id)?.method !== method);
  return { promoted: promoted.length, relabelled: relabelled.length, ...skipped };
}

/** Gives the episodes as they were before. */
function takeIn(store: Store, { rows }: Log): { changed: LabelledEpisode[]; waiting: number } {
  const episodes = store.episodes.ofSessions(rows[0] ? [rows[0].session] : []);
  const turns = turnsOf(rows);
  const pairs = pairByTime(
    turns,
    episodes.filter(({ subagent }) => subagent === null),
  );
  const ownerOfCall = callOwners(store, rows, episodes);
  const owners = new Map<LogRow, string | undefined>();
  for (const turn of turns) {
    for (const row of turn) owners.set(row, row.event === "failure" ? ownerOfCall.get(row.call) : pairs.get(turn)?.id);
  }

  const rowsOf = groupBy(rows, (row) => owners.get(row));
  const changed = episodes.filter(({ id }) => {
    const own = rowsOf.get(id);
    return own !== undefined && store.outcomes.addCapture(id, captureFrom(own));
  });
  store.episodes.markStale(changed.map(({ id }) => id));
  return { changed, waiting: turns.filter((turn) => turn.every((row) => !owners.get(row))).length };
}

function callOwners(store: Store, rows: readonly LogRow[], episodes: readonly LabelledEpisode[]): Map<string, string> {
  if (!rows.some(({ event }) => event === "failure")) return new Map();
  const calls = episodes.flatMap(({ id }) => store.calls.ofEpisode(id));
  return new Map(calls.map(({ clientId, episode }) => [clientId, episode]));
}
