import type { Fix, StoredFix } from "../../core/model/fix.js";
import type { Store } from "../../platform/store/store.js";
import { isSameFix } from "../kinds/list.js";

/** The rejection that holds against a fix: its own, else that of one that says or does the same, in any cluster. */
export function findRejectedFix(store: Store, fix: Fix): StoredFix | undefined {
  const rejected = store.fixes.rejected();
  return rejected.find(({ id }) => id === fix.id) ?? rejected.find((each) => isSameFix(each, fix));
}

export function describeRejection({ id, rejection }: StoredFix): string {
  return `A person rejected this fix as ${id}${rejection ? `: ${rejection}` : "."}`;
}
