import { rmSync, statSync } from "node:fs";
import { groupBy } from "../../core/model/collections.js";
import type { Capture, Episode, LabelledEpisode } from "../../core/model/episode.js";
import { DAY_MS } from "../../core/model/periods.js";
import type { Context } from "../../platform/context.js";
import type { LogRow } from "../../platform/home/capture-log.js";
import type { Store } from "../../platform/store/store.js";
import { relabelStaleEpisodes } from "../harvest/relabel.js";
import { eraseIfForgotten, type Log, readLogs } from "./logs.js";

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
    const { changed, waiting } = store.transaction(() => storeLog(store, log));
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

/** Attaches a log's turns to their episodes. `changed` are those that got a capture, as they were before. */
function storeLog(store: Store, { rows }: Log): { changed: LabelledEpisode[]; waiting: number } {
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

/** A client dates a prompt just before its hooks run, or just after. */
const MAX_GAP_MS = 15_000;

/** What the hook saw from one prompt on. */
export type Turn = readonly [LogRow, ...LogRow[]];

function turnsOf(rows: readonly LogRow[]): Turn[] {
  const turns: [LogRow, ...LogRow[]][] = [];
  const byId = new Map<string | null, LogRow[]>();
  for (const row of rows) {
    // Without ids, a row belongs to the latest prompt.
    const known = row.turn === null && row.event === "prompt" ? undefined : byId.get(row.turn);
    if (known) known.push(row);
    else byId.set(row.turn, turns[turns.push([row]) - 1] as LogRow[]);
  }
  return turns;
}

/**
 * Transcripts do not all keep the hook's id for a prompt, so turns and episodes that began next to each other are paired,
 * the closest first. A turn that has not been harvested therefore does not take its neighbour's episode.
 */
export function pairByTime(turns: readonly Turn[], episodes: readonly Episode[]): Map<Turn, Episode> {
  const starts = [
    ...turns.filter(([first]) => first.event === "prompt").map((turn) => ({ at: turn[0].at, turn, episode: null })),
    ...episodes.map((episode) => ({ at: episode.startedAt, turn: null, episode })),
  ].sort((a, b) => a.at - b.at);
  const neighbours = starts.flatMap((later, index) => {
    const earlier = starts[index - 1];
    const [turn, episode] = [later.turn ?? earlier?.turn, later.episode ?? earlier?.episode];
    return earlier && turn && episode ? { turn, episode, gap: later.at - earlier.at } : [];
  });
  const pairs = new Map<Turn, Episode>();
  const taken = new Set<Episode>();
  for (const { turn, episode, gap } of neighbours.sort((a, b) => a.gap - b.gap)) {
    if (gap > MAX_GAP_MS || pairs.has(turn) || taken.has(episode)) continue;
    pairs.set(turn, episode);
    taken.add(episode);
  }
  return pairs;
}

/** `rows` are oldest first. A turn stops more than once when another hook sends the agent back to work. */
function captureFrom(rows: readonly LogRow[]): Capture {
  return {
    start: rows.find((row) => row.event === "prompt")?.checkout ?? null,
    end: rows.findLast((row) => row.event === "stop")?.checkout ?? null,
    failures: rows.flatMap((row) => (row.event === "failure" ? { call: row.call, exitCode: row.exitCode } : [])),
  };
}
