import type { Capture, Episode } from "../../core/model/episode.js";
import type { LogRow } from "../../platform/home/capture-log.js";

/** A client dates a prompt just before its hooks run, or just after. */
const MAX_GAP_MS = 15_000;

/** What the hook saw from one prompt on. */
export type Turn = readonly [LogRow, ...LogRow[]];

export function turnsOf(rows: readonly LogRow[]): Turn[] {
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
export function captureFrom(rows: readonly LogRow[]): Capture {
  return {
    start: rows.find((row) => row.event === "prompt")?.checkout ?? null,
    end: rows.findLast((row) => row.event === "stop")?.checkout ?? null,
    failures: rows.flatMap((row) => (row.event === "failure" ? { call: row.call, exitCode: row.exitCode } : [])),
  };
}
