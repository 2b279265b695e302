import { speaksAgainst } from "../../core/model/evidence.js";
import type { StoredFix } from "../../core/model/fix.js";
import { standingOf } from "../../core/model/standing.js";
import { covers, isInForce, standingsOf } from "../../diagnose/cluster/standing.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import type { Context } from "../../platform/context.js";
import type { Store } from "../../platform/store/store.js";
import { planFix } from "../apply/plan.js";
import { describeRejection } from "../apply/rejected.js";
import { CurrentReach } from "../delivery/reach.js";
import { asWorded } from "../kinds/wording.js";
import { draftOf } from "../propose/from-draft.js";
import type { Tried } from "./brief.js";

/** The stored fixes that answer any of these failures, most recently changed first. */
export function listFixesFor(store: Store, members: Members): StoredFix[] {
  return store.fixes.list(members[0].failure.cluster).filter((fix) => members.some((member) => covers(fix, member)));
}

/** The fixes that did not settle these failures, and why. One that only waits is left out, so the brief stays the same. */
export function listFailedAttempts(context: Context, members: Members): Tried[] {
  return listFixesFor(context.store, members).flatMap((fix) => {
    const outcome = fix.source === "placeholder" ? null : explainFailure(context, fix, members);
    return outcome === null ? [] : { draft: draftOf(asWorded(fix)), outcome };
  });
}

function explainFailure(context: Context, fix: StoredFix, members: Members): string | null {
  if (fix.state === "applied") {
    if (!isInForce(fix)) return "A person approved it, and no replay has been green since.";
    const hasReturned = standingsOf(members, [fix], new CurrentReach(context)).includes("returned");
    return hasReturned ? "It was applied, and the failure came back." : "It is already applied.";
  }
  const { evidence, gate } = planFix(context, fix).plan;
  const { proof, experiment } = standingOf(fix, evidence);
  const blocks = gate.objections
    .filter(({ ruling, code }) => ruling === "block" && code !== "superseded")
    .map(({ message }) => message);
  const reasons = [
    ...(fix.state === "rejected" ? [describeRejection(fix)] : []),
    ...(fix.state === "undone" ? ["A person took it back out."] : []),
    ...(speaksAgainst(fix.verdict) ? [`Measured as ${fix.verdict}: ${proof?.detail}`] : []),
    ...(fix.effect && fix.effect !== "helped" ? [`Tried on an agent: ${experiment?.detail}`] : []),
    ...(fix.state !== "rejected" && blocks.length > 0 ? [`The gate blocks it: ${blocks.join(" ")}`] : []),
  ];
  return reasons.length === 0 ? null : reasons.join(" ");
}
