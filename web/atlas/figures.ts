import type { Detour } from "../../src/core/model/call.js";
import type { Cluster, Workaround } from "../../src/core/model/cluster.js";
import { memoisedByIdentity, sum } from "../../src/core/model/collections.js";
import { isWithin } from "../../src/core/model/paths.js";
import { dayOf } from "../../src/core/model/periods.js";
import { dailySessionsAmong, rankClusters } from "../../src/diagnose/cluster/rank.js";
import { FAILURE_STANDINGS, type FailureStanding, stateOf } from "../../src/diagnose/cluster/state.js";
import type { Activity, AtlasCluster, AtlasData, AtlasFix, Failure, Place } from "../../src/report/atlas/data.js";
import type { Query } from "./route.js";

/** Where each value stands in a `Failure`. An `Activity` has its day and place there too. */
export const [DAY, PLACE, SESSION, CALLS, MILLISECONDS, TOKENS, RECOVERED] = [0, 1, 2, 3, 4, 5, 6] as const;
const STANDING = 7;

export interface Totals {
  readonly calls: number;
  readonly sessions: number;
  readonly recovered: number;
  readonly detour: Detour;
}

/** A cluster as `flywheel clusters` would count it under the same filter. */
export interface Row extends Totals, Pick<Cluster, "id" | "nature" | "state"> {
  readonly cluster: AtlasCluster;
  readonly failures: readonly Failure[];
  readonly firstDay: number;
  readonly lastDay: number;
}

export interface Figures {
  /** Ranked. `found` are those that the search leaves. */
  readonly rows: readonly Row[];
  readonly found: readonly Row[];
  /** The failures of each friction cluster that is found and not ignored, listed or not. */
  readonly friction: readonly (readonly Failure[])[];
  readonly activity: readonly Activity[];
  /** Dates do not narrow these: a fix that works has no recent failure. */
  readonly fixes: readonly AtlasFix[];
  admits(day: number, place: number): boolean;
}

export function figuresOf(data: AtlasData, query: Query): Figures {
  const { from, to } = daysOf(query, data.today);
  const places = data.places.map((place) => isChosen(place, query));
  const admits = (day: number, place: number): boolean => day >= from && day <= to && places[place] === true;
  const admitted = <Entry extends Failure | Activity>(entries: readonly Entry[]): Entry[] =>
    entries.filter((entry) => admits(entry[DAY], entry[PLACE]));

  const rows = rankClusters(
    data.clusters.flatMap((cluster) => {
      const failures = admitted(cluster.failures);
      const dailySessions = dailySessionsAmong(
        failures,
        (failure) => failure[SESSION],
        (failure) => failure[DAY],
      );
      return failures.length === 0 ? [] : { cluster: rowOf(cluster, failures), dailySessions };
    }),
  );
  const words = (query.q ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (text: string): boolean => words.every((word) => text.includes(word));
  const matching = new Set(
    data.clusters.filter((each) => words.length === 0 || matches(textOf(each))).map(({ id }) => id),
  );
  const found = rows.filter(({ id }) => matching.has(id));
  const unlisted = words.length === 0 ? data.unlisted.map(admitted).filter(({ length }) => length > 0) : [];
  const isEverywhere = !(query.project || query.client || query.model);
  return {
    rows,
    found,
    friction: [...found.filter(isOpenFriction).map(({ failures }) => failures), ...unlisted],
    activity: admitted(data.activity),
    fixes: data.fixes
      .filter((fix) => isEverywhere || fix.places.some((place) => places[place]))
      .filter((fix) => fix.clusters.some((id) => matching.has(id)) || matches(`${fix.id} ${fix.advice}`.toLowerCase())),
    admits,
  };
}

/** Both ends are included. A date that cannot be read leaves its end open. */
export function daysOf({ days, from = "", to = "" }: Query, today: number): { from: number; to: number } {
  const read = (date: string, open: number): number =>
    Number.isNaN(Date.parse(date)) ? open : dayOf(Date.parse(date));
  if (Number(days) > 0) return { from: today - Number(days) + 1, to: Infinity };
  return { from: read(from, -Infinity), to: read(to, Infinity) };
}

/** As `--project` does, a project takes in those under it. */
function isChosen({ project, agent, model }: Place, query: Query): boolean {
  return (
    (!query.project || project === query.project || (project !== null && isWithin(query.project, project))) &&
    (!query.client || agent === query.client) &&
    (!query.model || model === query.model)
  );
}

const textOf = memoisedByIdentity(({ id, title, cause, class: kind, workaround, examples }: AtlasCluster) =>
  [id, title, cause.cause, cause.program, cause.subject, kind, workaround?.summary]
    .concat(examples.flatMap(({ input, message }) => [input, message]))
    .join("\n")
    .toLowerCase(),
);

export function isOpenFriction({ nature, state }: Row): boolean {
  return nature === "friction" && state !== "ignored";
}

/** One session's way out, among several, is no finding. */
export function isAgreed({ sessions, recoveredSessions }: Workaround): boolean {
  return sessions > 1 || recoveredSessions === 1;
}

export function totalsOf(failures: readonly Failure[]): Totals {
  const total = (column: number): number => sum(failures, (failure) => failure[column] as number);
  return {
    calls: failures.length,
    sessions: new Set(failures.map((failure) => failure[SESSION])).size,
    recovered: total(RECOVERED),
    detour: { calls: total(CALLS), seconds: Math.round(total(MILLISECONDS) / 1000), tokens: total(TOKENS) },
  };
}

export function callsIn(activity: readonly Activity[]): number {
  return sum(activity, ([, , calls]) => calls);
}

function rowOf(cluster: AtlasCluster, failures: readonly Failure[]): Row {
  const totals = totalsOf(failures);
  const standings = failures.map((failure) => FAILURE_STANDINGS[failure[STANDING]] as FailureStanding);
  return {
    ...totals,
    cluster,
    failures,
    id: cluster.id,
    nature: cluster.nature,
    state: stateOf(standings, totals.sessions, cluster.ignored),
    firstDay: failures[0]?.[DAY] ?? 0,
    lastDay: failures.at(-1)?.[DAY] ?? 0,
  };
}
