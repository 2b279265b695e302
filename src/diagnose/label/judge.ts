import { type Aftermath, type Call, isFailed } from "../../core/model/call.js";
import type { Capture, Episode, Outcome } from "../../core/model/episode.js";
import { labelEpisode } from "./episode.js";
import { RECOVERY_WINDOW } from "./recovery.js";
import { traceAftermaths } from "./recovery-and-detour.js";

/** Where an episode's surroundings are looked up: in the store, or among rows that are not stored yet. */
export interface History {
  /** In order. */
  callsOf(episode: string, limit?: number): readonly Call[];
  episodeAfter(episode: string): Episode | null;
  /** Only a stored episode can have one. */
  captureOf?(episode: string): Capture | null;
  /** The input and output tokens of these replies, without cache reads. */
  replyTokens(agent: string, replies: readonly string[]): ReadonlyMap<string, number>;
}

export interface Judgement {
  readonly outcome: Outcome;
  /** For each failed call, by its id. */
  readonly aftermaths: ReadonlyMap<string, Aftermath>;
}

/** An episode's label, and the recoveries and detours of its failures. */
export function judgeEpisode(episode: Episode, history: History): Judgement {
  const own = history.callsOf(episode.id);
  const next = history.episodeAfter(episode.id);
  const outcome = labelEpisode(episode, own, next, history.captureOf?.(episode.id));
  if (!own.some(isFailed)) return { outcome, aftermaths: new Map() };

  const calls = next ? [...own, ...history.callsOf(next.id, RECOVERY_WINDOW)] : own;
  const replyTokens = history.replyTokens(
    episode.agent,
    calls.flatMap((call) => call.reply ?? []),
  );
  return { outcome, aftermaths: traceAftermaths(episode.id, { calls, project: episode.project, replyTokens }) };
}
