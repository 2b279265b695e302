import { type Cluster, isOccurrence, type Occurrence } from "../../core/model/cluster.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { StoredFix } from "../../core/model/fix.js";
import { resolveId } from "../../core/model/ids.js";
import type { Observation } from "../../core/model/observation.js";
import type { Store } from "../../platform/store/store.js";
import type { Selection } from "../../platform/store/tables/selection.js";
import { detectorFor } from "../detectors/registry.js";
import { clusterWithOldSignature } from "./old-signature.js";
import { dailySessionsOf, rankClusters } from "./rank.js";
import type { Reach } from "./standing.js";
import { type Members, readGateSettings, summariseCluster } from "./summarise.js";

/** A cluster with what it was summarised from. */
export interface ClusterWithMembers<Member extends Observation = Occurrence> {
  readonly cluster: Cluster;
  readonly members: Members<Member>;
  readonly fixes: readonly StoredFix[];
}

/** Every cluster of a type, by default `failure`, with a member in the selection. Only one's members are held at a time. */
export function readClusters(store: Store, selection: Selection, reach: Reach): Iterable<ClusterWithMembers>;
export function readClusters(
  store: Store,
  selection: Selection,
  reach: Reach,
  type: string,
): Iterable<ClusterWithMembers<Observation>>;
export function* readClusters(
  store: Store,
  selection: Selection,
  reach: Reach,
  type = "failure",
): Iterable<ClusterWithMembers<Observation>> {
  const fixesOf = store.fixes.byCluster();
  const ignored = store.clusters.ignored();
  const gate = readGateSettings(store.home);
  for (const members of splitByCluster(store.observations.ofType(detectorFor(type).type, selection))) {
    const id = members[0].cluster;
    const fixes = fixesOf.get(id) ?? [];
    yield { cluster: summariseCluster(members, { fixes, isIgnored: ignored.has(id), gate, reach }), members, fixes };
  }
}

/** Every cluster of a type with a member in the selection, ranked. */
export function listClusters(store: Store, selection: Selection, reach: Reach, type = "failure"): Cluster[] {
  return rankClusters(
    Array.from(readClusters(store, selection, reach, type), ({ cluster, members }) => ({
      cluster,
      dailySessions: dailySessionsOf(members),
    })),
  );
}

/** The id of the cluster that `reference` names: an id that it has or had, the start of one, or a signature, also one of 0.1. */
export function resolveCluster(store: Store, reference: string): string {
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
  readonly type: string;
  readonly title: string;
  readonly ignored: boolean;
  /** False if it was already so. */
  readonly changed: boolean;
}

export function setIgnored(store: Store, reference: string, ignored: boolean): Ignoring {
  return store.transaction(() => {
    const id = resolveCluster(store, reference);
    const type = store.observations.typeIn(id) ?? "failure";
    return { id, type, title: store.clusters.readTitle(id), ignored, changed: store.clusters.setIgnored(id, ignored) };
  });
}

export function readMembers(store: Store, id: string, selection: Selection): Members<Observation> {
  const [first, ...rest] = store.observations.inCluster(id, selection);
  if (first) return [first, ...rest];
  if (store.observations.typeIn(id) === null) {
    const message = `${id} has no failures left: they were forgotten, or newer rules do not count them as failures.`;
    throw new FlywheelError("not_found", message, "Run `flywheel fixes` to see any fixes that it had.");
  }
  throw new FlywheelError("not_found", `Nothing in ${id} matches the filter.`, "Widen or drop the filter.");
}

/** The members of a cluster, for work that needs failed calls, such as a replay or a writer's brief. */
export function readFailures(store: Store, id: string, selection: Selection): Members {
  const members = readMembers(store, id, selection);
  if (areFailures(members)) return members;
  const message = `This needs failed calls, and ${id} is a cluster of ${detectorFor(members[0].type).noun}s.`;
  throw new FlywheelError("bad_input", message, "Run `flywheel clusters` to list those of failed calls.");
}

/** A cluster's members are all of one type. */
export function areFailures(members: Members<Observation>): members is Members {
  return isOccurrence(members[0]);
}

function* splitByCluster(observations: Iterable<Observation>): Iterable<Members<Observation>> {
  let members: [Observation, ...Observation[]] | null = null;
  for (const observation of observations) {
    if (members?.[0].cluster === observation.cluster) {
      members.push(observation);
      continue;
    }
    if (members) yield members;
    members = [observation];
  }
  if (members) yield members;
}
