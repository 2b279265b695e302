import type { Cluster, Occurrence } from "../model/cluster.js";
import { groupBy } from "../model/collections.js";
import { FlywheelError } from "../model/errors.js";
import { resolveId } from "../model/ids.js";
import { formatSignature } from "../model/signature.js";
import type { Selection } from "../store/selection.js";
import type { Store } from "../store/store.js";
import { type Members, rankClusters, summariseCluster } from "./summarise.js";

/** Every cluster with a member in the selection, ranked. */
export function listClusters(store: Store, selection: Selection): Cluster[] {
  const fixes = groupBy(store.fixes.list(), (fix) => fix.cluster);
  const clusters: Cluster[] = [];
  for (const members of runsOfOneCluster(store.calls.occurrences(selection))) {
    clusters.push(summariseCluster(members, fixes.get(members[0].failure.cluster) ?? []));
  }
  return rankClusters(clusters);
}

/** The id of the cluster that `reference` names: its id, the start of its id, or its signature. */
export function clusterNamed(store: Store, reference: string): string {
  const known = store.calls.clusterSignatures();
  const bySignature = known.find((each) => formatSignature(each) === reference);
  return (
    bySignature?.id ??
    resolveId(
      reference,
      known.map(({ id }) => id),
      "cluster",
      "Run `flywheel clusters` to list them.",
    )
  );
}

export function membersOf(store: Store, id: string, selection: Selection): Members {
  const [first, ...rest] = store.calls.occurrences(selection, id);
  if (first) return [first, ...rest];
  throw new FlywheelError("not_found", `No failure in ${id} matches the filter.`, "Widen or drop the filter.");
}

function* runsOfOneCluster(occurrences: Iterable<Occurrence>): Iterable<Members> {
  let run: [Occurrence, ...Occurrence[]] | null = null;
  for (const occurrence of occurrences) {
    if (run?.[0].failure.cluster === occurrence.failure.cluster) {
      run.push(occurrence);
      continue;
    }
    if (run) yield run;
    run = [occurrence];
  }
  if (run) yield run;
}
