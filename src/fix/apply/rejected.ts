import type { Occurrence } from "../../core/model/cluster.js";
import type { Fix, StoredFix } from "../../core/model/fix.js";
import { covers } from "../../diagnose/cluster/standing.js";
import type { Store } from "../../platform/store/store.js";
import { givesSameAdvice } from "../kinds/same-advice.js";
import { isSameFix } from "../kinds/same-fix.js";

/** The rejection that holds against a fix: its own, else that of one that says or does the same, in any cluster. */
export function rejectedTwin(store: Store, fix: Fix): StoredFix | undefined {
  const rejected = store.fixes.rejected();
  return rejected.find(({ id }) => id === fix.id) ?? rejected.find((each) => isSameFix(each, fix));
}

/** Of `others`, a rejected one of any kind that gives the fix's advice for some of the same failures. */
export function rejectedInAnyKind(
  fix: Fix,
  others: readonly StoredFix[],
  failures: readonly Occurrence[],
): StoredFix | undefined {
  const overlaps = (other: Fix): boolean => failures.some((failure) => covers(fix, failure) && covers(other, failure));
  return others.find((other) => other.state === "rejected" && givesSameAdvice(other, fix) && overlaps(other));
}

export function describeRejection({ id, rejection }: StoredFix): string {
  return `A person rejected this fix as ${id}${rejection ? `: ${rejection}` : "."}`;
}
