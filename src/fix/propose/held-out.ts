import type { Occurrence } from "../../core/model/cluster.js";
import type { Criterion } from "../../core/model/criterion.js";
import { hashBytes } from "../../core/model/hash.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import { sessionsIn } from "../../diagnose/cluster/workaround.js";
import type { Store } from "../../platform/store/store.js";
import { sealCriterion, witnessOf } from "./criterion.js";

export const HELD_OUT_SHARE = 0.4;
/** A smaller cluster has none to spare. */
const MIN_SESSIONS = 5;
/** As many as a brief has examples. */
const MIN_SESSIONS_SHOWN = 3;

/** It depends on the session's id alone, so it is settled before any fix, and no later session moves it. */
export function isSealed({ session }: Pick<Occurrence, "session">, share: number): boolean {
  return Number.parseInt(hashBytes(`held out ${session}`).slice(-8), 16) / 2 ** 32 < share;
}

/** The criterion for a fix that is yet to be written, and the only failures that its writer may be shown. */
export function sealForWriter(members: Members, store: Store): { criterion: Criterion; shown: Members } {
  const [first, ...others] = members.filter((member) => !isSealed(member, HELD_OUT_SHARE));
  if (!first || !isEnough([first, ...others], members))
    return { criterion: sealCriterion(members, store), shown: members };
  const shown = [first, ...others] as const;
  const criterion = { ...sealCriterion(shown, store), since: members[0].startedAt, heldOutShare: HELD_OUT_SHARE };
  return { criterion, shown };
}

/** Nothing is held out at the price of the only witness, or of the only sign of what worked. */
function isEnough(shown: Members, all: Members): boolean {
  const keeps = (has: (member: Occurrence) => unknown): boolean => shown.some(has) || !all.some(has);
  const isLarge = sessionsIn(all) >= MIN_SESSIONS && sessionsIn(shown) >= MIN_SESSIONS_SHOWN;
  return isLarge && keeps(witnessOf) && keeps(({ recovery }) => recovery);
}
