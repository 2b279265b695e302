import { covers, isInForce, ruleMatches } from "../cluster/standing.js";
import type { Occurrence } from "../model/cluster.js";
import type { StoredFix } from "../model/fix.js";
import { count } from "../model/text.js";
import type { Offer, WatchedFix } from "./record.js";
import type { Observed } from "./sides.js";

/** An offer lapses once so many sessions have gone by without its cause. */
const RECENT_SESSIONS = 20;
const IGNORED_IN_SESSIONS = 2;

export interface Situation {
  readonly fix: StoredFix;
  readonly seen: Omit<WatchedFix, "offers">;
  readonly after: readonly Observed[];
  /** The other fixes for its cluster. */
  readonly siblings: readonly StoredFix[];
}

export function offersFor(situation: Situation): Offer[] {
  const { fix, seen } = situation;
  // What happens while a fix is out of its file says nothing about the fix.
  if (seen.standing !== "in_force") return [];
  const returns = recentReturns(situation);
  const offers = [guardOffer(situation, returns) ?? reworkOffer(situation, returns), retireOffer(situation)];
  return offers.flatMap((offer) => (offer ? { fix: fix.id, ...offer } : []));
}

type Proposal = Omit<Offer, "fix"> | null;

/** For each recent session, the failures that neither a guard nor a later fix has answered. */
function recentReturns({ fix, after, siblings }: Situation): Occurrence[][] {
  const later = siblings.filter((each) => isInForce(each) && each.changedAt > fix.changedAt);
  const isOpen = (member: Occurrence): boolean =>
    !member.failure.stopped && !later.some((each) => covers(each, member));
  return after
    .slice(-RECENT_SESSIONS)
    .map(({ failures }) => failures.filter(isOpen))
    .filter((failures) => failures.length > 0);
}

function guardOffer({ fix, siblings }: Situation, returns: readonly Occurrence[][]): Proposal {
  const isAnswered = (member: Occurrence): boolean =>
    siblings.some(
      (each) =>
        each.kind === "guard" && ["applied", "rejected", "blocked"].includes(each.state) && covers(each, member),
    );
  const ignoring = returns.filter((failures) =>
    failures.some((each) => fix.kind === "note" && ruleMatches(fix, each) && !isAnswered(each)),
  );
  if (ignoring.length < IGNORED_IN_SESSIONS) return null;
  const detail = `The note is ignored: ${count(ignoring.length, "recent session")} made the very mistake that it warns of. A guard would stop the call.`;
  return { action: "guard", reason: "ignored", detail, command: `watch ${fix.id} --guard` };
}

function reworkOffer({ fix, seen }: Situation, returns: readonly Occurrence[][]): Proposal {
  if (returns.length === 0) return null;
  const hint = fix.kind === "guard" ? " The guard did not stop it: `flywheel doctor` checks that the hook fires." : "";
  const detail = `The failure came back in ${count(returns.length, "recent session")}, so its cluster is open again.${hint}`;
  return { action: "rework", reason: "returned", detail, command: `show ${seen.cluster}` };
}

function retireOffer(situation: Situation): Proposal {
  const grounds = groundsToRetire(situation);
  if (!grounds) return null;
  const { tokensPerSession, fix } = situation.seen;
  const cost = tokensPerSession > 0 ? ` It costs about ${count(tokensPerSession, "token")} in each session.` : "";
  return { action: "retire", reason: grounds.reason, detail: grounds.detail + cost, command: `retire ${fix}` };
}

function groundsToRetire({ seen, after }: Situation): Pick<Offer, "reason" | "detail"> | null {
  const { experiment, recheck, finding, kind } = seen;
  const trial = experiment?.method === "field" ? "A field trial" : "A trial";
  if (experiment?.verdict === "harmed") return { reason: "harmed", detail: `${trial} found that it does harm.` };
  const isSince = ({ startedAt, failure }: Occurrence): boolean =>
    !failure.stopped && startedAt > Date.parse(recheck?.at ?? "");
  if (recheck?.result === "green" && !after.some(({ failures }) => failures.some(isSince)))
    return { reason: "witness_green", detail: "The recorded command now works without it." };
  if (experiment?.verdict === "no_effect") return { reason: "no_effect", detail: `${trial} found no effect.` };
  // An experiment outranks an observation, and a guard costs nothing until it fires.
  if (experiment !== null || kind === "guard" || (finding !== "unchanged" && finding !== "rose")) return null;
  const change = finding === "rose" ? "has risen" : "has not fallen by as much as half";
  return { reason: "no_fall", detail: `Recurrence ${change} since it landed (observed, not tested).` };
}
