import { asObject, asString, asTime, type JsonObject } from "../../core/model/json.js";

/**
 * The copy of its parent's history that a fork begins with, in versions whose forks do not point to it. The copy is
 * stamped with the time of the fork, and nothing marks its end.
 */
export interface ForkCopy {
  readonly forkedAt: number;
  /** The time of the latest copied record, or null once the copy has shown a turn whose id holds its time. */
  readonly copiedAt: number | null;
}

/** The copy is written in one go, so a pause ends it. */
const PAUSE_MS = 500;

export function startForkCopy(threadId: string, at: number | null): ForkCopy {
  return { forkedAt: timeInId(threadId) ?? at ?? 0, copiedAt: at ?? 0 };
}

/** Null if this record is the first of the fork's own. */
export function continueForkCopy(copy: ForkCopy, record: JsonObject): ForkCopy | null {
  const turnStartedAt = timeInId(asString(asObject(record.payload).turn_id));
  if (turnStartedAt !== null) return turnStartedAt < copy.forkedAt ? { ...copy, copiedAt: null } : null;
  const at = asTime(record.timestamp);
  if (copy.copiedAt === null || at === null) return copy;
  return at - copy.copiedAt < PAUSE_MS ? { ...copy, copiedAt: Math.max(at, copy.copiedAt) } : null;
}

/** A UUID of version 7 begins with the time at which it was made. */
function timeInId(id: string | null): number | null {
  const match = /^([\da-f]{8})-([\da-f]{4})-7/.exec(id ?? "");
  return match && Number.parseInt(`${match[1]}${match[2]}`, 16);
}
