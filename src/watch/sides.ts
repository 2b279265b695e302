import { entriesOn } from "../attest/provenance.js";
import { covers } from "../cluster/summarise.js";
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
  const arms = new Map(store.field.armsOf(fix.id).map((each) => [keyOf(each), each.arm]));
  const hadItEarlier = earlierLandings(store, fix);
  const landedAt = Date.parse(fix.changedAt);
  const sides = { before: [] as Observed[], after: [] as Observed[], leftOut: 0 };
  for (const span of sessions) {
    const { agent, projects, startedAt } = span;
    if (!projects.some((project) => covers(fix, { agent, project }))) continue;
    const arm = arms.get(keyOf(span));
    const observed = { startedAt, failures: failuresIn.get(keyOf(span)) ?? [] };
    if (startedAt > landedAt ? arm === "control" : arm === "treated" || hadItEarlier(startedAt)) sides.leftOut++;
    else if (startedAt > landedAt) sides.after.push(observed);
    else if (sides.before.length > 0 || observed.failures.length > 0) sides.before.push(observed);
  }
  return sides;
}

/** Whether the fix was in force at a time before its last landing, as it is when it was undone and applied again. */
function earlierLandings(store: Store, { id }: StoredFix): (time: number) => boolean {
  const turns = entriesOn(store, id)
    .filter(({ event }) => event === "applied" || event === "undone")
    .slice(0, -1)
    .map(({ at, event }) => ({ at: Date.parse(at), event }));
  return (time) => turns.findLast(({ at }) => at < time)?.event === "applied";
}

function keyOf({ agent, session }: Pick<SessionSpan, "agent" | "session">): string {
  return `${agent} ${session}`;
}
