import type { Cluster, Occurrence } from "../../core/model/cluster.js";
import { dayOf } from "../../core/model/periods.js";
import { type ClusterWithMembers, readClusters } from "../../diagnose/cluster/clusters.js";
import { dailySessionsOf, rankClusters } from "../../diagnose/cluster/rank.js";
import { type Reach, standingsOf } from "../../diagnose/cluster/standing.js";
import { FAILURE_STANDINGS } from "../../diagnose/cluster/state.js";
import { sessionKeyOf } from "../../diagnose/cluster/workaround.js";
import type { Store } from "../../platform/store/store.js";
import type { Selection } from "../../platform/store/tables/selection.js";
import { deferDetails, type PendingDetails } from "./cluster-details.js";
import type { Activity, AtlasCluster, Failure, Place } from "./data.js";
import { bytesOf } from "./size-budget.js";

export interface CountedCluster extends Pick<AtlasCluster, "failures"> {
  readonly cluster: Cluster;
  readonly pending: PendingDetails;
}

/** The numbers from which the page works out every figure. */
export interface Counts {
  /** It begins later than was asked, if there was no room for more. */
  readonly selection: Selection;
  readonly places: readonly Place[];
  readonly activity: readonly Activity[];
  /** Ranked. */
  readonly clusters: readonly CountedCluster[];
  placeOf(failure: Occurrence): number;
}

/** Gives each value a number, in the order met. */
class Numbering<Value> {
  readonly values: Value[] = [];
  readonly #numbers = new Map<string, number>();

  of(value: Value): number {
    const key = JSON.stringify(value);
    if (!this.#numbers.has(key)) this.#numbers.set(key, this.values.push(value) - 1);
    return this.#numbers.get(key) as number;
  }
}

/** Every failure in the selection, or else the newest that fit. */
export function countsWithin(store: Store, selection: Selection, reach: Reach, bytes: number): Counts {
  const { counts, times } = countsOf(store, selection, reach);
  const size = bytesOf([counts.places, counts.activity, counts.clusters.map(({ failures }) => failures)]);
  if (size <= bytes) return counts;
  times.sort((a, b) => a - b);
  const since = times[Math.floor(times.length * (1 - (0.9 * bytes) / size))];
  return since === undefined || since === selection.since
    ? counts
    : countsWithin(store, { ...selection, since }, reach, bytes);
}

function countsOf(store: Store, selection: Selection, reach: Reach): { counts: Counts; times: number[] } {
  const [places, sessions] = [new Numbering<Place>(), new Numbering<string>()];
  const activity = store.activity
    .dailyCalls(selection)
    .map(
      ({ day, project, client: agent, model, calls }): Activity => [day, places.of({ project, agent, model }), calls],
    );
  const models = store.calls.modelsOfFailures();
  const placeOf = ({ project, agent, id }: Occurrence): number =>
    places.of({ project, agent, model: models.get(`${agent} ${id}`) ?? null });

  const times: number[] = [];
  const counted = new Map<Cluster, CountedCluster>();
  const contenders = Array.from(readClusters(store, selection, reach), (surveyed) => {
    const { cluster, members } = surveyed;
    for (const { startedAt } of members) times.push(startedAt);
    counted.set(cluster, {
      ...countCluster(surveyed, reach, placeOf, sessions),
      pending: deferDetails(store, members, placeOf),
    });
    return { cluster, dailySessions: dailySessionsOf(members) };
  });
  const clusters = rankClusters(contenders).map((cluster) => counted.get(cluster) as CountedCluster);
  return { counts: { selection, places: places.values, activity, clusters, placeOf }, times };
}

function countCluster(
  { cluster, members, fixes }: ClusterWithMembers,
  reach: Reach,
  placeOf: Counts["placeOf"],
  sessions: Numbering<string>,
): Omit<CountedCluster, "pending"> {
  const standings = standingsOf(members, fixes, reach).map((standing) => FAILURE_STANDINGS.indexOf(standing));
  const failures = members.map((member, index): Failure => {
    const { startedAt, detour, recovery } = member;
    return [
      dayOf(startedAt),
      placeOf(member),
      sessions.of(sessionKeyOf(member)),
      detour.calls,
      Math.round(detour.seconds * 1000),
      detour.tokens,
      recovery ? 1 : 0,
      standings[index] as number,
    ];
  });
  return { cluster, failures };
}
