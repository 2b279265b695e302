import { HOOKED_CLIENTS } from "../../clients/registry.js";
import { isGuard } from "../../core/model/change.js";
import { groupBy } from "../../core/model/collections.js";
import type { Decision } from "../../core/model/decision.js";
import { isInScope, type StoredFix } from "../../core/model/fix.js";
import type { Observation } from "../../core/model/observation.js";
import { covers, type Reach } from "../../diagnose/cluster/standing.js";
import { sessionKeyOf } from "../../diagnose/cluster/workaround.js";
import { listSameFixes } from "../../fix/apply/field-trials.js";
import { entriesOn } from "../../fix/attest/ledger-file.js";
import { findBypassingSessions } from "../../fix/delivery/hook-health.js";
import type { Store } from "../../platform/store/store.js";
import type { SessionSpan } from "../../platform/store/tables/sessions.js";
import { chanceTest } from "./chances.js";

/** A session in a fix's scope, with the observations that the fix is meant to prevent. */
export interface WatchedSession {
  readonly startedAt: number;
  readonly observations: readonly Observation[];
}

/** Each oldest first. */
export interface Sides {
  readonly before: readonly WatchedSession[];
  readonly after: readonly WatchedSession[];
  readonly leftOut: number;
  /** Sessions since the landing that never did the job. */
  readonly withoutChance: number;
}

/** What a fix is watched against. */
export interface WatchHistory {
  readonly store: Store;
  readonly reach: Reach;
  readonly sessions: readonly SessionSpan[];
}

type Test = (session: SessionSpan) => boolean;

/** Parts the sessions by when they began. `before` starts with the first that met the failure. */
export function splitSessions(
  { store, reach, sessions }: WatchHistory,
  fix: StoredFix,
  members: readonly Observation[],
): Sides {
  const reached = new Set(members.filter((member) => reach.obstacle(fix, member) === null).map(({ agent }) => agent));
  // A fix that now reaches nobody is still shown with the sessions that it was made for.
  const isWatched = (agent: string, project: string | null): boolean =>
    reached.size === 0
      ? covers(fix, { agent, project })
      : isInScope(fix.scope, project) &&
        (reached.has(agent) || reach.obstacle(fix, { agent, project, directory: null }) === null);
  const watched = members.filter(({ agent, project }) => isWatched(agent, project));
  const bySession = groupBy(watched, sessionKeyOf);
  const hadChance = chanceTest(store, fix, watched);
  const twins = listSameFixes(store, fix);
  const arms = new Map(
    twins.flatMap(({ id }) => store.field.listArms(id)).map((each) => [sessionKeyOf(each), each.arm]),
  );
  const landings = twins.map((twin) => readLandings(store, twin));
  const lackedHook = isGuard(fix) && reached.size > 0 ? readHookless(store) : () => false;
  const landedAt = Date.parse(fix.changedAt);

  const sides = { before: [] as WatchedSession[], after: [] as WatchedSession[], leftOut: 0, withoutChance: 0 };
  for (const span of sessions) {
    if (!span.projects.some((project) => isWatched(span.agent, project))) continue;
    const [key, isAfter] = [sessionKeyOf(span), span.startedAt > landedAt];
    const observed = { startedAt: span.startedAt, observations: bySession.get(key) ?? [] };
    const isOnWrongSide = isAfter
      ? arms.get(key) === "control" || lackedHook(span)
      : arms.get(key) === "treated" || landings.some((wasInForce) => wasInForce(span));
    if (isOnWrongSide) sides.leftOut++;
    else if (!isAfter && sides.before.length + observed.observations.length === 0) continue;
    else if (hadChance(span)) sides[isAfter ? "after" : "before"].push(observed);
    else if (isAfter) sides.withoutChance++;
  }
  return sides;
}

/** Whether a session began with the fix in force. It may have been applied and undone more than once. */
function readLandings(store: Store, fix: StoredFix): Test {
  const latestBefore = readLastEvent(store, fix.id, ["applied", "undone"]);
  return ({ agent, projects, startedAt }) =>
    projects.some((project) => covers(fix, { agent, project })) && latestBefore(startedAt) === "applied";
}

/** Whether a session is known to have run without the hook. One that was installed by hand is not in the ledger. */
function readHookless(store: Store): Test {
  const tests = HOOKED_CLIENTS.map((client): Test => {
    const latestBefore = readLastEvent(store, `hook:${client.name}`, ["hook_installed", "hook_removed"]);
    const isRecorded = latestBefore(Number.POSITIVE_INFINITY) === "hook_installed";
    const bypassing = findBypassingSessions(store, client);
    return (span) =>
      span.agent === client.name &&
      (bypassing.has(span.session) || (isRecorded && latestBefore(span.startedAt) !== "hook_installed"));
  });
  return (span) => tests.some((test) => test(span));
}

/** Gives the last of these events in the ledger before a time. */
function readLastEvent(
  store: Store,
  subject: string,
  events: readonly Decision["event"][],
): (time: number) => Decision["event"] | undefined {
  const turns = entriesOn(store, subject).filter(({ event }) => events.includes(event));
  return (time) => turns.findLast(({ at }) => Date.parse(at) < time)?.event;
}
