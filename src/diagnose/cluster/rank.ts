import type { Cluster } from "../../core/model/cluster.js";
import { groupBy, sum } from "../../core/model/collections.js";
import type { Observation } from "../../core/model/observation.js";
import { dayOf } from "../../core/model/periods.js";
import { sessionKeyOf } from "./workaround.js";

const HALF_LIFE_DAYS = 30;
/** The weight that a day's sessions keep, however old they are. */
const LEAST_WEIGHT = 0.5;
/** The time and the tokens that count as much as one call. */
const SECONDS_PER_CALL = 60;
const TOKENS_PER_CALL = 10_000;

/** How many sessions first met a failure on one day, which is counted from 1970 in UTC. */
export interface DailySessions {
  readonly day: number;
  readonly sessions: number;
}

type Rankable = Pick<Cluster, "id" | "nature" | "state" | "sessions" | "detour">;

export interface RankInput<Ranked extends Rankable = Cluster> {
  readonly cluster: Ranked;
  readonly dailySessions: readonly DailySessions[];
}

/** `members` are oldest first. */
export function dailySessionsOf(members: readonly Observation[]): DailySessions[] {
  return dailySessionsAmong(members, sessionKeyOf, ({ startedAt }) => dayOf(startedAt));
}

/** The same for failures in any form, such as the page's. */
export function dailySessionsAmong<Failure>(
  failures: readonly Failure[],
  sessionOf: (failure: Failure) => unknown,
  dayOfFailure: (failure: Failure) => number,
): DailySessions[] {
  const days = [...groupBy(failures, sessionOf).values()].map(([first]) => dayOfFailure(first));
  return [...groupBy(days, (day) => day)].map(([day, sessions]) => ({ day, sessions: sessions.length }));
}

/**
 * Open friction first, then by what a fix would save. Sessions on different days count in full, those of one day by
 * their square root, and the cost of a session by its logarithm: one bad afternoon does not outrank a daily nuisance.
 * Age is counted back from the newest failure, so that the order changes only when the store does.
 */
export function rankClusters<Ranked extends Rankable>(inputs: readonly RankInput<Ranked>[]): Ranked[] {
  const newest = inputs.reduce((latest, { dailySessions }) => Math.max(latest, dailySessions.at(-1)?.day ?? 0), 0);
  const weightOf = (day: number): number =>
    LEAST_WEIGHT + (1 - LEAST_WEIGHT) * 0.5 ** ((newest - day) / HALF_LIFE_DAYS);
  return inputs
    .map(({ cluster, dailySessions }) => {
      const breadth = sum(dailySessions, ({ day, sessions }) => Math.sqrt(sessions) * weightOf(day));
      return { cluster, tier: tierOf(cluster), score: breadth * Math.log2(2 + costPerSession(cluster)) };
    })
    .sort((a, b) => a.tier - b.tier || b.score - a.score || (a.cluster.id < b.cluster.id ? -1 : 1))
    .map(({ cluster }) => cluster);
}

function costPerSession({ detour: { calls, seconds, tokens }, sessions }: Rankable): number {
  return (calls + seconds / SECONDS_PER_CALL + tokens / TOKENS_PER_CALL) / sessions;
}

function tierOf({ nature, state, sessions }: Rankable): number {
  if (state === "ignored") return 8;
  return (nature === "work" ? 4 : 0) + (state === "fixed" ? 2 : 0) + (sessions === 1 ? 1 : 0);
}
