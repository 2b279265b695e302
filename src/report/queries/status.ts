import type { Cluster, ClusterState } from "../../core/model/cluster.js";
import { sum } from "../../core/model/collections.js";
import type { Objection } from "../../core/model/decision.js";
import type { Tier } from "../../core/model/episode.js";
import type { FixState } from "../../core/model/fix.js";
import { readClusters } from "../../diagnose/cluster/clusters.js";
import { covers, isInForce } from "../../diagnose/cluster/standing.js";
import { isSeenOftenEnough, readGateSettings } from "../../diagnose/cluster/summarise.js";
import { sessionsIn } from "../../diagnose/cluster/workaround.js";
import { tallyLabels } from "../../diagnose/outcomes/episodes.js";
import { type HookFault, hookFaults } from "../../fix/apply/hook.js";
import { objectionsSinceLanding } from "../../fix/apply/plan.js";
import { isLeftBehind } from "../../fix/apply/presence.js";
import { verifyLedger } from "../../fix/attest/verify.js";
import { CurrentReach } from "../../fix/delivery/reach.js";
import { DEFAULT_KIND, scopesOverlap } from "../../fix/kinds/list.js";
import { givesSameAdvice } from "../../fix/kinds/same-advice.js";
import { findAdvice, type ScopedAdvice } from "../../fix/propose/advice.js";
import { watchFixes } from "../../measure/watch/list.js";
import type { Offer } from "../../measure/watch/record.js";
import type { Context } from "../../platform/context.js";
import { lastTick, type Tick } from "../../platform/home/last-tick.js";
import type { Store } from "../../platform/store/store.js";
import type { Selection } from "../../platform/store/tables/selection.js";

type Named = Pick<Cluster, "id" | "title">;

/** Where the loop stands. Times are ISO dates. */
export interface Status {
  readonly home: string;
  readonly sessions: number;
  readonly episodes: number;
  readonly tiers: Readonly<Record<Tier, number>>;
  readonly calls: number;
  /** Failed calls, and those of them that are friction and not ignored. */
  readonly failures: number;
  readonly friction: number;
  /** Friction clusters. */
  readonly clusters: Readonly<Record<ClusterState, number>>;
  /** Clusters with enough sessions that no applied fix was made for, and those with a known fix that nobody rejected. */
  readonly eligible: number;
  readonly proposable: number;
  readonly regressed: readonly Named[];
  /** Open clusters that have an applied fix, each with the chief reason why it does not get to all their sessions. */
  readonly outOfReach: readonly (Named & { readonly reason: string })[];
  readonly hookFaults: readonly HookFault[];
  readonly fixes: Readonly<Record<FixState, number>>;
  /** The ids of the fixes that wait for a person, and of applied ones that are no longer in their files. */
  readonly queue: readonly string[];
  readonly missing: readonly string[];
  /** Those that were undone, and that a checkout has brought back. */
  readonly leftBehind: readonly string[];
  /** Fixes that landed unattended and would not land so now, with the reasons. */
  readonly unapproved: readonly { readonly fix: string; readonly objections: readonly Objection[] }[];
  /** What `watch` suggests doing about applied fixes. */
  readonly offers: readonly Offer[];
  readonly ledger: { readonly ok: boolean; readonly entries: number };
  readonly newestCall: string | null;
  /** Of `loop`. */
  readonly lastRun: string | null;
  readonly lastTick: Tick | null;
}

export function readStatus(context: Context, selection: Selection): Status {
  const { store } = context;
  const reach = new CurrentReach(context);
  const tallies = store.calls.tally(selection);
  const { episodes, tiers } = tallyLabels(store, selection);
  const { ok, entries } = verifyLedger(store);
  return {
    home: store.home,
    sessions: sum(tallies, ({ sessions }) => sessions),
    episodes,
    tiers,
    calls: sum(tallies, ({ calls }) => calls),
    failures: sum(tallies, ({ failed }) => failed),
    ...countClusters(store, selection, reach),
    hookFaults: hookFaults(context, reach),
    ...countFixes(store, reach),
    unapproved: store.fixes
      .list()
      .map((fix) => ({ fix: fix.id, objections: objectionsSinceLanding(store, fix) }))
      .filter(({ objections }) => objections.length > 0),
    offers: watchFixes(context, reach).flatMap(({ offers }) => offers),
    ledger: { ok, entries },
    newestCall: isoDate(store.activity.newestCall(selection)),
    lastRun: isoDate(store.activity.lastRun("loop")),
    lastTick: lastTick(store.home),
  };
}

function countClusters(
  store: Store,
  selection: Selection,
  reach: CurrentReach,
): Pick<Status, "friction" | "clusters" | "eligible" | "proposable" | "regressed" | "outOfReach"> {
  const clusters = { new: 0, recurring: 0, fixed: 0, regressed: 0, ignored: 0 };
  const [regressed, outOfReach]: [Named[], Status["outOfReach"][number][]] = [[], []];
  const counts = { friction: 0, clusters, eligible: 0, proposable: 0, regressed, outOfReach };
  const gate = readGateSettings(store.home);
  // As in the loop, advice that was rejected as a note is not offered for another cluster either.
  const rejectedNotes = store.fixes.rejected().filter(({ kind }) => kind === DEFAULT_KIND);
  for (const { cluster, members, fixes } of readClusters(store, selection, reach)) {
    const { id, title, state, gaps } = cluster;
    if (cluster.nature !== "friction") continue;
    clusters[state]++;
    if (state === "ignored") continue;
    counts.friction += cluster.calls;
    if (state === "regressed") regressed.push({ id, title });
    else if (gaps[0]) outOfReach.push({ id, title, reason: gaps[0].reason });
    const inForce = fixes.filter(isInForce);
    const [open, ...others] = members.filter((member) => !inForce.some((fix) => covers(fix, member)));
    if (!open || state === "fixed" || !isSeenOftenEnough(sessionsIn([open, ...others]), gate)) continue;
    counts.eligible++;
    const isRejected = ({ scope, advice }: ScopedAdvice): boolean =>
      [...fixes.filter(({ state }) => state === "rejected"), ...rejectedNotes].some(
        (fix) => scopesOverlap(fix.scope, scope) && givesSameAdvice(fix, { ...advice, criterion: open.diagnosis }),
      );
    if (findAdvice([open, ...others], (found) => !isRejected(found))) counts.proposable++;
  }
  return counts;
}

function countFixes(store: Store, reach: CurrentReach): Pick<Status, "fixes" | "queue" | "missing" | "leftBehind"> {
  const all = store.fixes.list();
  const fixes = { proposed: 0, queued: 0, blocked: 0, superseded: 0, applied: 0, undone: 0, rejected: 0 };
  for (const { state } of all) fixes[state]++;
  const ignored = store.fixes.ignored();
  return {
    fixes,
    queue: all.filter(({ id, state }) => state === "queued" && !ignored.has(id)).map(({ id }) => id),
    missing: all.filter((fix) => reach.absenceOf(fix) !== null).map(({ id }) => id),
    leftBehind: all.filter((fix) => isLeftBehind(store, fix)).map(({ id }) => id),
  };
}

function isoDate(time: number | null): string | null {
  return time === null ? null : new Date(time).toISOString();
}
