import { isOccurrence, type Occurrence } from "../../core/model/cluster.js";
import { groupBy } from "../../core/model/collections.js";
import type { Store } from "../../platform/store/store.js";
import { EVERYTHING } from "../../platform/store/tables/selection.js";

/** Flywheel 0.1's `tool:class:head:salient`. The head may hold colons, and placeholders such as `<PATH>`. */
const OLD_SIGNATURE = /^([^:]+):([a-z_]+):(.+):([^:]*)$/;

/** The cluster with the most failures that a signature of flywheel 0.1 describes, or null. */
export function clusterWithOldSignature(store: Store, signature: string): string | null {
  const [, oldTool, oldClass, head = "", salient = ""] = OLD_SIGNATURE.exec(signature) ?? [];
  if (oldTool === undefined) return null;
  const words = head.split(/<[A-Z]+>|\s+/);
  const fits = ({ tool, input, output, failure }: Occurrence): boolean =>
    tool.toLowerCase() === oldTool &&
    failure.diagnosis.class === oldClass &&
    words.every((word) => `${tool} ${input}`.includes(word)) &&
    `${input} ${output}`.toLowerCase().includes(salient);
  const clusters: string[] = [];
  for (const each of store.observations.ofType("failure", EVERYTHING))
    if (isOccurrence(each) && fits(each)) clusters.push(each.cluster);
  return [...groupBy(clusters, (id) => id)].sort(([, a], [, b]) => b.length - a.length)[0]?.[0] ?? null;
}
