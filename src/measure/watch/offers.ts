import { editsInstructions, isGuard } from "../../core/model/change.js";
import { distinct } from "../../core/model/collections.js";
import type { StoredFix } from "../../core/model/fix.js";
import type { Observation } from "../../core/model/observation.js";
import { count } from "../../core/model/text.js";
import {
  covers,
  type GuardMiss,
  guardMissOf,
  isInForce,
  isReturn,
  type Reach,
  ruleMatches,
} from "../../diagnose/cluster/standing.js";
import type { Offer, WatchedFix } from "./record.js";
import type { Sides } from "./sides.js";

/** An offer lapses once so many sessions have gone by without its cause. */
const RECENT_SESSIONS = 20;
const IGNORED_IN_SESSIONS = 2;
const GUARD_MISSES: Readonly<Record<GuardMiss, string>> = {
  retried: "The guard stopped the call, and the agent ran it again, which a guard allows.",
  unmatched: "It failed in a form that the guard's rule does not match.",
  unseen: "The guard's rule matches a call that was not stopped: `flywheel doctor` checks that the hook fires.",
};

export interface OfferContext {
  readonly fix: StoredFix;
  readonly seen: Omit<WatchedFix, "offers">;
  readonly sides: Sides;
  readonly reach: Reach;
  /** The other fixes for its cluster. */
  readonly siblings: readonly StoredFix[];
}

export function offersFor(context: OfferContext): Offer[] {
  const { fix, seen } = context;
  // What happens while a fix is out of its file says nothing about the fix.
  if (seen.standing === "missing" || seen.standing === "awaiting_setup") return [];
  const relapses = recentReturns(context);
  const offers = [guardOffer(context, relapses) ?? reworkOffer(context, relapses), retireOffer(context)];
  return offers.flatMap((offer) => (offer ? { fix: fix.id, ...offer } : []));
}

type Proposal = Omit<Offer, "fix"> | null;

/** A recent session's observations, and those of them that the fix should have prevented and no later fix answers. */
interface Relapse {
  readonly observations: readonly Observation[];
  readonly returns: readonly Observation[];
}

function recentReturns({ fix, sides: { before, after }, siblings, reach }: OfferContext): Relapse[] {
  const later = siblings.filter((each) => isInForce(each) && each.changedAt > fix.changedAt);
  const isOpen = (member: Observation): boolean => later.every((each) => reach.obstacle(each, member) !== null);
  // A guard or an edit also holds in a session that was under way when it landed.
  return [...before, ...after]
    .slice(-RECENT_SESSIONS)
    .map(({ observations }) => ({
      observations,
      returns: observations.filter((each) => isReturn(fix, each, observations, reach) && isOpen(each)),
    }))
    .filter(({ returns }) => returns.length > 0);
}

function guardOffer({ fix, siblings }: OfferContext, relapses: readonly Relapse[]): Proposal {
  const isAnswered = (member: Observation): boolean =>
    siblings.some(
      (each) => isGuard(each) && ["applied", "rejected", "blocked"].includes(each.state) && covers(each, member),
    );
  const ignoring = relapses.filter(({ returns }) =>
    returns.some((each) => editsInstructions(fix) && ruleMatches(fix, each) && !isAnswered(each)),
  );
  if (ignoring.length < IGNORED_IN_SESSIONS) return null;
  const detail = `The note is ignored: ${count(ignoring.length, "recent session")} made the very mistake that it warns of. A guard would stop the call.`;
  return { action: "guard", reason: "ignored", detail, command: `watch ${fix.id} --guard` };
}

function reworkOffer({ fix, seen }: OfferContext, relapses: readonly Relapse[]): Proposal {
  if (relapses.length === 0) return null;
  const misses = isGuard(fix)
    ? relapses.flatMap(({ observations, returns }) => returns.map((each) => guardMissOf(fix, each, observations)))
    : [];
  const detail = [
    `The failure came back in ${count(relapses.length, "recent session")}, so its cluster is open again.`,
    ...distinct(misses).map((miss) => GUARD_MISSES[miss]),
  ].join(" ");
  return { action: "rework", reason: "returned", detail, command: `show ${seen.cluster}` };
}

function retireOffer(context: OfferContext): Proposal {
  const grounds = groundsToRetire(context);
  if (!grounds) return null;
  const { tokensPerSession, fix } = context.seen;
  const cost = tokensPerSession > 0 ? ` It costs about ${count(tokensPerSession, "token")} in each session.` : "";
  return { action: "retire", reason: grounds.reason, detail: grounds.detail + cost, command: `retire ${fix}` };
}

function groundsToRetire({ fix, seen, sides: { after } }: OfferContext): Pick<Offer, "reason" | "detail"> | null {
  const { experiment, recheck, finding } = seen;
  const trial = experiment?.method === "field" ? "A field trial" : "A trial";
  if (experiment?.verdict === "harmed") return { reason: "harmed", detail: `${trial} found that it does harm.` };
  const isSince = ({ startedAt, stopped }: Observation): boolean =>
    !stopped && startedAt > Date.parse(recheck?.at ?? "");
  if (recheck?.result === "green" && !after.some(({ observations }) => observations.some(isSince)))
    return { reason: "witness_green", detail: "The recorded command now works without it." };
  if (experiment?.verdict === "no_effect") return { reason: "no_effect", detail: `${trial} found no effect.` };
  // An experiment outranks an observation, and a guard costs nothing until it fires.
  if (experiment !== null || isGuard(fix) || (finding !== "unchanged" && finding !== "rose")) return null;
  const change = finding === "rose" ? "has risen" : "has not fallen by as much as half";
  return { reason: "no_fall", detail: `Recurrence ${change} since it landed (observed, not tested).` };
}
