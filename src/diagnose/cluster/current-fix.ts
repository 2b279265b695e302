import { groupBy } from "../../core/model/collections.js";
import type { Fix } from "../../core/model/fix.js";
import { formatSignature } from "../../core/model/signature.js";
import type { Store } from "../../platform/store/store.js";

/**
 * A fix with its failure named as today's rules name it, for measuring. A proof compares a cluster's id or a signature,
 * and a merge or a change of rules may have altered either. The witnesses are the sealed ones that share a signature.
 */
export function underCurrentRules(store: Store, fix: Fix): Fix {
  const clusters = store.fixes.clustersOf(fix.id);
  const { witnesses } = fix.criterion;
  const located = store.clusters.locate(
    clusters,
    witnesses.map(({ call }) => call),
  );
  const [commonest] = [...groupBy(located, formatSignature).values()].sort((a, b) => b.length - a.length);
  if (!commonest) return { ...fix, cluster: clusters[0] ?? fix.cluster };
  const { cluster, cause, program, subject } = commonest[0];
  const alike = witnesses.filter(({ call }) => commonest.some((each) => each.call === call));
  return { ...fix, cluster, criterion: { ...fix.criterion, signature: { cause, program, subject }, witnesses: alike } };
}
