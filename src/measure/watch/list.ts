import { distinct } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { StoredFix } from "../../core/model/fix.js";
import type { Observation } from "../../core/model/observation.js";
import { standingOf } from "../../core/model/standing.js";
import { titleOfSubject } from "../../core/model/subject.js";
import { covers, isInForce, type Reach } from "../../diagnose/cluster/standing.js";
import { listSameFixes } from "../../fix/apply/field-trials.js";
import { CurrentReach } from "../../fix/delivery/reach.js";
import { asWorded, tokensPerSession } from "../../fix/kinds/list.js";
import type { Context } from "../../platform/context.js";
import { homePath } from "../../platform/home/layout.js";
import { readStateFile, writeStateFile } from "../../platform/home/state-file.js";
import type { Store } from "../../platform/store/store.js";
import { compareSides, seriesOf } from "./compare.js";
import { offersFor } from "./offers.js";
import type { Recheck, WatchedFix } from "./record.js";
import { splitSessions, type WatchHistory } from "./sides.js";

/** Every applied fix, the latest to land first. */
export function watchFixes(context: Context, reach: Reach = new CurrentReach(context)): WatchedFix[] {
  const { store } = context;
  const applied = store.fixes.list().filter(({ state }) => state === "applied");
  const sessions = applied.length > 0 ? store.sessions.list() : [];
  return applied.map((fix) => observeFix({ store, reach, sessions }, fix));
}

export function watchFix(context: Context, fix: StoredFix): WatchedFix {
  const { store } = context;
  requireApplied(fix);
  return observeFix({ store, reach: new CurrentReach(context), sessions: store.sessions.list() }, fix);
}

export function requireApplied({ id, state }: StoredFix): void {
  if (state === "applied") return;
  const remedy = "Run `flywheel watch` to list the fixes that are.";
  throw new FlywheelError("bad_input", `${id} is not applied: it is ${state}.`, remedy);
}

function observeFix(history: WatchHistory, fix: StoredFix): WatchedFix {
  const { store, reach } = history;
  const worded = asWorded(fix);
  const { id, kind, advice, scope, changedAt } = worded;
  const cluster = store.fixes.clustersOf(id)[0] ?? fix.cluster;
  const members = distinct(store.fixes.clustersOf(id)).flatMap((each) => store.observations.inCluster(each));
  const sides = splitSessions(history, fix, members);
  const { standing, obstacles } = reachOf(fix, members, reach);
  const seen: Omit<WatchedFix, "offers"> = {
    fix: id,
    kind,
    advice,
    scope,
    cluster,
    title: titleOfSubject(fix.subject) ?? store.clusters.readTitle(cluster),
    landedAt: changedAt,
    standing,
    obstacles,
    observational: true,
    ...compareSides(sides, kind, standing),
    ...seriesOf(sides, Date.parse(changedAt)),
    returned: sides.after.filter(({ observations }) => observations.some(({ stopped }) => !stopped)).length,
    experiment: findLatestExperiment(store, fix),
    recheck: readLastRecheck(store.home, id),
    tokensPerSession: tokensPerSession(worded),
  };
  const siblings = store.fixes.list(cluster).filter((each) => each.id !== id);
  const offers = offersFor({ fix, seen, sides, siblings, reach });
  const isIgnored = store.clusters.ignored().has(cluster);
  return { ...seen, offers: offers.filter(({ action }) => !isIgnored || action === "retire") };
}

function reachOf(
  fix: StoredFix,
  members: readonly Observation[],
  reach: Reach,
): Pick<WatchedFix, "standing" | "obstacles"> {
  const found = distinct(members.filter((member) => covers(fix, member)).map((member) => reach.obstacle(fix, member)));
  const obstacles = found.filter((obstacle) => obstacle !== null);
  const absence = reach.absenceOf(fix);
  if (absence !== null) return { standing: "missing", obstacles: [absence] };
  if (!isInForce(fix)) return { standing: "awaiting_setup", obstacles };
  return { standing: obstacles.length === 0 || found.includes(null) ? "in_force" : "out_of_reach", obstacles };
}

/** Its own, or else that of the same advice under another id. */
function findLatestExperiment(store: Store, fix: StoredFix): WatchedFix["experiment"] {
  const tried = [fix, ...listSameFixes(store, fix)].find(({ effect }) => effect !== null);
  const latest = tried && standingOf(tried, store.fixes.evidence(tried.id)).experiment;
  if (!latest) return null;
  const { id, method, verdict, detail, measuredAt } = latest;
  return { id, method, verdict, detail, measuredAt };
}

/** A re-check says whether a fix is still needed, not whether it is right, so it is kept apart from the evidence. */
function readLastRecheck(home: string, fix: string): Recheck | null {
  return readStateFile(homePath(home, "rechecks", `${fix}.json`));
}

export function saveRecheck(home: string, fix: string, recheck: Recheck): void {
  writeStateFile(homePath(home, "rechecks", `${fix}.json`), recheck);
}
