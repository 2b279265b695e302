import { FlywheelError } from "../../core/model/errors.js";
import { latestEffect, latestProof, speaksAgainst } from "../../core/model/evidence.js";
import type { StoredFix } from "../../core/model/fix.js";
import { covers, isInForce, standingsOf } from "../../diagnose/cluster/standing.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import type { Context } from "../../platform/context.js";
import type { Store } from "../../platform/store/store.js";
import { asWorded } from "../../platform/system/reworded.js";
import { planFix } from "../apply/plan.js";
import { CurrentReach } from "../delivery/reach.js";
import { draftOf } from "../propose/from-draft.js";
import type { Tried } from "../writers/brief.js";

/** The stored fixes that answer any of these failures, most recently changed first. */
export function fixesFor(store: Store, members: Members): StoredFix[] {
  return store.fixes.list(members[0].failure.cluster).filter((fix) => members.some((member) => covers(fix, member)));
}

export function isWaiting({ state }: StoredFix): boolean {
  return state === "proposed" || state === "queued";
}

export function describeRejection({ id, rejection }: StoredFix): string {
  return `A person rejected this fix as ${id}${rejection ? `: ${rejection}` : "."}`;
}

export function alreadyRejected(twin: StoredFix): FlywheelError {
  const remedy = `It is not proposed again. Add --llm to have a model write another, or run \`flywheel review ${twin.id} --reopen\`.`;
  return new FlywheelError("no_fix_known", describeRejection(twin), remedy);
}

/** The fixes that did not settle these failures, and why. One that only waits is left out, so the brief stays the same. */
export function triedFor(context: Context, members: Members): Tried[] {
  return fixesFor(context.store, members).flatMap((fix) => {
    const outcome = fix.source === "placeholder" ? null : outcomeOf(context, fix, members);
    return outcome === null ? [] : { draft: draftOf(asWorded(fix)), outcome };
  });
}

function outcomeOf(context: Context, fix: StoredFix, members: Members): string | null {
  if (fix.state === "applied") {
    if (!isInForce(fix)) return "A person approved it, and no replay has been green since.";
    const hasReturned = standingsOf(members, [fix], new CurrentReach(context)).includes("returned");
    return hasReturned ? "It was applied, and the failure came back." : "It is already applied.";
  }
  const { evidence, gate } = planFix(context, fix).plan;
  const blocks = gate.objections
    .filter(({ ruling, code }) => ruling === "block" && code !== "superseded")
    .map(({ message }) => message);
  const reasons = [
    ...(fix.state === "rejected" ? [describeRejection(fix)] : []),
    ...(fix.state === "undone" ? ["A person took it back out."] : []),
    ...(speaksAgainst(fix.verdict) ? [`Measured as ${fix.verdict}: ${latestProof(evidence)?.detail}`] : []),
    ...(fix.effect && fix.effect !== "helped" ? [`Tried on an agent: ${latestEffect(evidence)?.detail}`] : []),
    ...(fix.state !== "rejected" && blocks.length > 0 ? [`The gate blocks it: ${blocks.join(" ")}`] : []),
  ];
  return reasons.length === 0 ? null : reasons.join(" ");
}
