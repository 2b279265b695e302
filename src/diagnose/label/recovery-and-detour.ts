import { type Call, type Detour, isFailed, type RecoveryAndDetour } from "../../core/model/call.js";
import { groupBy, sum } from "../../core/model/collections.js";
import { RECOVERY_WINDOW, RecoveryFinder } from "./recovery.js";

/**
 * Transcripts do not mark a permission prompt, so time that a step cannot plausibly have needed counts as waiting for
 * a person. File tools take no time to speak of.
 */
const MAX_THINKING_MS = 120_000;
const MAX_RUNNING_MS = 120_000;
const MAX_FILE_TOOL_MS = 2_000;

export interface CallWindow {
  /** An episode's calls, in order, then the first few of the episode after it. */
  readonly calls: readonly Call[];
  readonly project: string | null;
  /** The input and output tokens of each reply, without cache reads. */
  readonly replyTokens: ReadonlyMap<string, number>;
}

/** The recovery and detour of each of the episode's failed calls, by call id. */
export function traceRecoveries(
  episode: string,
  { calls, project, replyTokens }: CallWindow,
): Map<string, RecoveryAndDetour> {
  const finder = new RecoveryFinder(project);
  const byReply = groupBy(calls, (call) => call.reply);
  const tokensOf = ({ reply }: Call): number => (replyTokens.get(reply ?? "") ?? 0) / (byReply.get(reply)?.length ?? 1);

  const traced = new Map<string, RecoveryAndDetour>();
  for (const [index, call] of calls.entries()) {
    if (call.episode !== episode || !isFailed(call)) continue;
    const later = calls.slice(index + 1, index + 1 + RECOVERY_WINDOW);
    const recovery = finder.find(call, later);
    // A repeat of the same failure carries the rest of the detour, so that a cluster counts no step twice.
    const end = later.findIndex((next) => next.id === recovery?.call || next.failure?.cluster === call.failure.cluster);
    const detour = recovery
      ? detourAlong([call, ...later.slice(0, end + 1)], tokensOf)
      : { calls: 1, seconds: runningMs(call) / 1000, tokens: Math.round(tokensOf(call)) };
    traced.set(call.id, { recovery, detour });
  }
  return traced;
}

/** The cost of getting from the first call to the last. Each step pays for running one call and writing the next. */
function detourAlong(path: readonly Call[], tokensOf: (call: Call) => number): Detour {
  const steps = path.slice(1).map((to, index) => ({ from: path[index] as Call, to }));
  return {
    calls: steps.length,
    seconds: sum(steps, ({ from, to }) => stepMs(from, to)) / 1000,
    tokens: Math.round(sum(steps, ({ to }) => tokensOf(to))),
  };
}

function stepMs(from: Call, to: Call): number {
  if (from.episode !== to.episode) return runningMs(from);
  const thinking = clamp(to.startedAt - (from.endedAt ?? to.startedAt), MAX_THINKING_MS);
  // Parallel calls overlap, so a step is never longer than the time from one start to the next.
  return clamp(to.startedAt - from.startedAt, runningMs(from) + thinking);
}

function runningMs({ kind, status, startedAt, endedAt, failure }: Call): number {
  if (kind === "ask" || status === "excused" || endedAt === null) return 0;
  if (failure?.diagnosis.class === "timeout") return Math.max(endedAt - startedAt, 0);
  return clamp(endedAt - startedAt, kind === "shell" || kind === "other" ? MAX_RUNNING_MS : MAX_FILE_TOOL_MS);
}

function clamp(milliseconds: number, limit: number): number {
  return Math.min(Math.max(milliseconds, 0), limit);
}
