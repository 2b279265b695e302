import { HOOKED_CLIENTS } from "../../clients/registry.js";
import { changesEnvironment, editsInstructions, isGuard, setupOf } from "../../core/model/change.js";
import type { Gap } from "../../core/model/cluster.js";
import { groupBy } from "../../core/model/collections.js";
import { type Fix, isInScope, rootOf, type StoredFix } from "../../core/model/fix.js";
import type { Observation } from "../../core/model/observation.js";
import { guardRuleOf, guardStops } from "../../core/shell/guard.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import type { FailureStanding } from "./state.js";

export type SessionPlace = Pick<Observation, "agent" | "project" | "directory">;

/** What files and hooks say now about applied fixes. The store only knows that they were once written. */
export interface Reach {
  /** Why a session that began there now would not have the fix, in a sentence. Null if it would. */
  obstacle(fix: StoredFix, place: SessionPlace): string | null;
  /** Says that it is no longer in its file, or that its file cannot be read. Null if it is there. */
  absenceOf(fix: StoredFix): string | null;
  /** When the client's hook was last installed. Null if it is not. */
  hookedSince(client: string): number | null;
}

/** Why a guard did not stop a failure: its rule does not match, the agent insisted, or the hook never saw the call. */
export type GuardMiss = "unmatched" | "retried" | "unseen";

/** Whether a fix was made for the place where this failure happened. `Reach` says whether it gets there now. */
export function covers(fix: Fix, { agent, project }: Pick<Observation, "agent" | "project">): boolean {
  if (!isInScope(fix.scope, project)) return false;
  if (changesEnvironment(fix)) return true;
  return (isGuard(fix) ? HOOKED_CLIENTS.map(({ name }) => name) : fix.agents).includes(agent);
}

/** Whether a fix is active. Applying a set-up command only approves it: it takes a green replay to show that it was run. */
export function isInForce(fix: StoredFix): boolean {
  const isSetup = setupOf(fix) !== null;
  return fix.state === "applied" && (!isSetup || fix.verdict === "confirmed" || fix.verdict === "already_green");
}

/** How each of a cluster's members stands to its fixes, in order. */
export function standingsOf(
  members: readonly Observation[],
  fixes: readonly StoredFix[],
  reach: Reach,
): FailureStanding[] {
  const applied = fixes.filter(isApplied);
  return members.map((member) => {
    const reaching = applied.filter((fix) => reach.obstacle(fix, member) === null);
    // A guard that follows an ignored note answers the failures that came back in between.
    if (reaching.some(({ changedAt }) => Date.parse(changedAt) >= member.startedAt)) return "answered";
    if (applied.some((fix) => isReturn(fix, member, members, reach))) return "returned";
    return reaching.length > 0 ? "answered" : "open";
  });
}

/** Whether the fix had its chance to prevent this failure. `members` are those of its cluster, or at least of its session. */
export function isReturn(fix: StoredFix, member: Observation, members: readonly Observation[], reach: Reach): boolean {
  const landedAt = Date.parse(fix.changedAt);
  // A call that a guard stopped is the guard at work.
  if (member.stopped || member.startedAt <= landedAt) return false;
  const isReached = reach.obstacle(fix, member) === null;
  const mayHaveHadIt = isReached || (covers(fix, member) && reach.absenceOf(fix) !== null);
  if (changesEnvironment(fix)) return mayHaveHadIt;
  // A client reads its instructions and its hooks as a session begins, so one that was under way had neither.
  if (editsInstructions(fix)) return mayHaveHadIt && member.sessionStartedAt > landedAt;
  const hookedSince = reach.hookedSince(member.agent);
  if (hookedSince === null || !isInScope(fix.scope, member.project)) return false;
  return guardMissOf(fix, member, members) !== "unseen" || (isReached && member.sessionStartedAt > hookedSince);
}

export function guardMissOf(guard: Fix, member: Observation, members: readonly Observation[]): GuardMiss {
  if (!ruleMatches(guard, member)) return "unmatched";
  const isItsStop = ({ stopped, agent, session, input }: Observation): boolean =>
    stopped && agent === member.agent && session === member.session && input === member.input;
  return members.some(isItsStop) ? "retried" : "unseen";
}

/** Whether our hook would stop this call, if it had the fix's rule. */
export function ruleMatches({ correction, criterion, scope }: Fix, member: Observation): boolean {
  const hooks = HOOKED_CLIENTS.find(({ name }) => name === member.agent)?.hooks;
  if (!correction || !hooks || member.kind !== "shell" || member.input === null) return false;
  const where = { directory: hooks.seesDirectory ? member.directory : null, project: rootOf(scope, member.project) };
  return guardStops(guardRuleOf(correction, criterion), parseCommandLine(member.input), where);
}

/** Why a cluster that has a fix is still open, for the failures that none reaches. The widest gap comes first. */
export function gapsIn(members: readonly Observation[], fixes: readonly StoredFix[], reach: Reach): Gap[] {
  const applied = fixes.filter(isApplied);
  const reasons = members.flatMap((member) => {
    const obstacles = applied.map((fix) => reach.obstacle(fix, member));
    if (obstacles.includes(null)) return [];
    // A fix that was made for this project says most about it.
    return obstacles[applied.findIndex(({ scope }) => isInScope(scope, member.project))] ?? obstacles[0] ?? [];
  });
  return [...groupBy(reasons, (reason) => reason)]
    .map(([reason, { length }]) => ({ reason, calls: length }))
    .sort((a, b) => b.calls - a.calls);
}

function isApplied({ state }: StoredFix): boolean {
  return state === "applied";
}
