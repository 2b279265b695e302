import type { Cluster, Occurrence } from "../../core/model/cluster.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { StoredFix } from "../../core/model/fix.js";
import { resolveId } from "../../core/model/ids.js";
import type { Selection } from "../../platform/store/selection.js";
import type { Store } from "../../platform/store/store.js";
import { gateSettingsIn } from "./eligibility.js";
import { clusterWithOldSignature } from "./old-signature.js";
import { occasionsOf, rankClusters } from "./rank.js";
import type { Reach } from "./standing.js";
import { type Members, summariseCluster } from "./summarise.js";

/** A cluster with what it was summarised from. */
export interface Surveyed {
  readonly cluster: Cluster;
  readonly members: Members;
  readonly fixes: readonly StoredFix[];
}

/** Every cluster with a member in the selection, one at a time, so that only one's members are held. */
export function* surveyClusters(store: Store, selection: Selection, reach: Reach): Iterable<Surveyed> {
  const fixesOf = store.fixes.byCluster();
  const ignored = store.clusters.ignored();
  const gate = gateSettingsIn(store.home);
  for (const members of runsOfOneCluster(store.calls.occurrences(selection))) {
    const id = members[0].failure.cluster;
    const fixes = fixesOf.get(id) ?? [];
    yield { cluster: summariseCluster(members, { fixes, isIgnored: ignored.has(id), gate, reach }), members, fixes };
  }
}

/** Every cluster with a member in the selection, ranked. */
export function listClusters(store: Store, selection: Selection, reach: Reach): Cluster[] {
  return rankClusters(
    Array.from(surveyClusters(store, selection, reach), ({ cluster, members }) => ({
      cluster,
      occasions: occasionsOf(members),
    })),
  );
}

/** The id of the cluster that `reference` names: an id that it has or had, the start of one, or a signature, also one of 0.1. */
export function clusterNamed(store: Store, reference: string): string {
  const bySignature = store.clusters.withSignature(reference) ?? clusterWithOldSignature(store, reference);
  if (bySignature !== null) return bySignature;
  if (reference.startsWith("cl_sha256:")) {
    const message = `${reference} is an id of flywheel 0.1, which changed whenever its cluster grew.`;
    throw new FlywheelError("not_found", message, "Give its signature from clusters.json, or run `flywheel clusters`.");
  }
  const ids = store.clusters.ids();
  return ids.get(resolveId(reference, [...ids.keys()], "cluster", "Run `flywheel clusters` to list them.")) as string;
}

/** A cluster after `ignore`. */
export interface Ignoring {
  readonly id: string;
  readonly title: string;
  readonly ignored: boolean;
  /** False if it was already so. */
  readonly changed: boolean;
}

export function setIgnored(store: Store, reference: string, ignored: boolean): Ignoring {
  return store.transaction(() => {
    const id = clusterNamed(store, reference);
    return { id, title: store.clusters.titleOf(id), ignored, changed: store.clusters.setIgnored(id, ignored) };
  });
}

export function membersOf(store: Store, id: string, selection: Selection): Members {
  const [first, ...rest] = store.calls.occurrences(selection, id);
  if (first) return [first, ...rest];
  if (!store.calls.hasFailuresIn(id)) {
    const message = `${id} has no failures left: they were forgotten, or newer rules do not count them as failures.`;
    throw new FlywheelError("not_found", message, "Run `flywheel fixes` to see any fixes that it had.");
  }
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
