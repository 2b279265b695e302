import { twinsOf } from "../apply/field-trials.js";
import { entriesOn } from "../attest/provenance.js";
import { covers } from "../cluster/standing.js";
import type { Occurrence } from "../model/cluster.js";
import { groupBy } from "../model/collections.js";
import type { StoredFix } from "../model/fix.js";
import { EVERYTHING } from "../store/selection.js";
import type { SessionSpan } from "../store/sessions.js";
import type { Store } from "../store/store.js";

/** A session in a fix's scope, with the failures that the fix is meant to prevent. */
export interface Observed {
  readonly startedAt: number;
  readonly failures: readonly Occurrence[];
}

/** Each oldest first. */
export interface Sides {
  readonly before: readonly Observed[];
  readonly after: readonly Observed[];
  readonly leftOut: number;
}

/** Parts the sessions by when they began. `before` starts with the first that met the failure. */
export function sidesOf(store: Store, fix: StoredFix, sessions: readonly SessionSpan[]): Sides {
  const members = [...new Set(store.fixes.clustersOf(fix.id))]
    .flatMap((cluster) => [...store.calls.occurrences(EVERYTHING, cluster)])
    .filter((member) => covers(fix, member));
  const failuresIn = groupBy(members, keyOf);
  const twins = twinsOf(store, fix);
  const arms = new Map(twins.flatMap(({ id }) => store.field.armsOf(id)).map((each) => [keyOf(each), each.arm]));
  const landings = twins.map((twin) => landingsOf(store, twin));
  const landedAt = Date.parse(fix.changedAt);
  const sides = { before: [] as Observed[], after: [] as Observed[], leftOut: 0 };
  for (const span of sessions) {
    const { startedAt } = span;
    if (!reaches(fix, span)) continue;
    const arm = arms.get(keyOf(span));
    const observed = { startedAt, failures: failuresIn.get(keyOf(span)) ?? [] };
    const hadItEarlier = (): boolean => arm === "treated" || landings.some((wasInForce) => wasInForce(span));
    if (startedAt > landedAt ? arm === "control" : hadItEarlier()) sides.leftOut++;
    else if (startedAt > landedAt) sides.after.push(observed);
    else if (sides.before.length > 0 || observed.failures.length > 0) sides.before.push(observed);
  }
  return sides;
}

/** Whether a session began with the fix in force. It may have been applied and undone more than once. */
function landingsOf(store: Store, fix: StoredFix): (session: SessionSpan) => boolean {
  const turns = entriesOn(store, fix.id)
    .filter(({ event }) => event === "applied" || event === "undone")
    .map(({ at, event }) => ({ at: Date.parse(at), event }));
  return (session) => reaches(fix, session) && turns.findLast(({ at }) => at < session.startedAt)?.event === "applied";
}

function reaches(fix: StoredFix, { agent, projects }: SessionSpan): boolean {
  return projects.some((project) => covers(fix, { agent, project }));
}

function keyOf({ agent, session }: Pick<SessionSpan, "agent" | "session">): string {
  return `${agent} ${session}`;
}
