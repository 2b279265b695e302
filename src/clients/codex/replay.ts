import { asObject, asString, asTime, type JsonObject } from "../../core/model/json.js";

/**
 * Before forks pointed to their parent's history, they began with a copy of it. The copy is stamped with the time of
 * the fork, and nothing marks its end.
 */
export interface Replay {
  readonly forkedAt: number;
  /** The time of the latest copied record, or null once the copy has shown a turn whose id holds its time. */
  readonly copiedAt: number | null;
}

/** The copy is written in one go, so a pause ends it. */
const PAUSE_MS = 500;

export function startReplay(threadId: string, at: number | null): Replay {
  return { forkedAt: timeInId(threadId) ?? at ?? 0, copiedAt: at ?? 0 };
}

/** Null if this record is the first of the fork's own. */
export function continueReplay(replay: Replay, record: JsonObject): Replay | null {
  const turnStartedAt = timeInId(asString(asObject(record.payload).turn_id));
  if (turnStartedAt !== null) return turnStartedAt < replay.forkedAt ? { ...replay, copiedAt: null } : null;
  const at = asTime(record.timestamp);
  if (replay.copiedAt === null || at === null) return replay;
  return at - replay.copiedAt < PAUSE_MS ? { ...replay, copiedAt: Math.max(at, replay.copiedAt) } : null;
}

/** A UUID of version 7 begins with the time at which it was made. */
function timeInId(id: string | null): number | null {
  const match = /^([\da-f]{8})-([\da-f]{4})-7/.exec(id ?? "");
  return match && Number.parseInt(`${match[1]}${match[2]}`, 16);
}
