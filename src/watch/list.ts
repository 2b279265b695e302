import { twinsOf } from "../apply/field-trials.js";
import { hasGoneMissing } from "../cluster/presence.js";
import { regroup } from "../cluster/regroup.js";
import { isInForce } from "../cluster/standing.js";
import { tokensPerSession } from "../instructions/cost.js";
import { FlywheelError } from "../model/errors.js";
import { latestEffect } from "../model/evidence.js";
import type { StoredFix } from "../model/fix.js";
import { CurrentReach } from "../reach/reach.js";
import type { SessionSpan } from "../store/sessions.js";
import type { Store } from "../store/store.js";
import type { Workspace } from "../store/workspace.js";
import { asWorded } from "../system/reworded.js";
import { compareSides, seriesOf } from "./compare.js";
import { lastRecheck } from "./last-recheck.js";
import { offersFor } from "./offers.js";
import type { WatchedFix } from "./record.js";
import { sidesOf } from "./sides.js";

/** Every applied fix, the latest to land first. */
export function watchFixes(workspace: Workspace, _reach = new CurrentReach(workspace)): WatchedFix[] {
  const { store } = workspace;
  regroup(store);
  const applied = store.fixes.list().filter(({ state }) => state === "applied");
  const sessions = applied.length > 0 ? store.sessions.list() : [];
  return applied.map((fix) => watched(store, fix, sessions));
}

export function watchFix(store: Store, fix: StoredFix): WatchedFix {
  requireApplied(fix);
  regroup(store);
  return watched(store, fix, store.sessions.list());
}

export function requireApplied({ id, state }: StoredFix): void {
  if (state === "applied") return;
  const remedy = "Run `flywheel watch` to list the fixes that are.";
  throw new FlywheelError("bad_input", `${id} is not applied: it is ${state}.`, remedy);
}

function watched(store: Store, fix: StoredFix, sessions: readonly SessionSpan[]): WatchedFix {
  const worded = asWorded(fix);
  const { id, kind, advice, scope, changedAt } = worded;
  const cluster = store.fixes.clustersOf(id)[0] ?? fix.cluster;
  const sides = sidesOf(store, fix, sessions);
  const seen: Omit<WatchedFix, "offers"> = {
    fix: id,
    kind,
    advice,
    scope,
    cluster,
    title: store.clusters.titleOf(cluster),
    landedAt: changedAt,
    standing: hasGoneMissing(fix, store.home) ? "missing" : isInForce(fix) ? "in_force" : "awaiting_setup",
    observational: true,
    ...compareSides(sides, kind),
    ...seriesOf(sides, Date.parse(changedAt)),
    returned: sides.after.filter(({ failures }) => failures.some(({ failure }) => !failure.stopped)).length,
    experiment: latestExperiment(store, fix),
    recheck: lastRecheck(store.home, id),
    tokensPerSession: tokensPerSession(worded),
  };
  const siblings = store.fixes.list(cluster).filter((each) => each.id !== id);
  const offers = offersFor({ fix, seen, after: sides.after, siblings });
  const isIgnored = store.clusters.ignored().has(cluster);
  return { ...seen, offers: offers.filter(({ action }) => !isIgnored || action === "retire") };
}

/** Its own, or else that of the same advice under another id. */
function latestExperiment(store: Store, fix: StoredFix): WatchedFix["experiment"] {
  const tried = [fix, ...twinsOf(store, fix)].find(({ effect }) => effect !== null);
  const latest = tried && latestEffect(store.fixes.evidence(tried.id));
  if (!latest) return null;
  const { id, method, verdict, detail, measuredAt } = latest;
  return { id, method, verdict, detail, measuredAt };
}
