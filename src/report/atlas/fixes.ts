import { editorOf, isGuard, setupOf } from "../../core/model/change.js";
import { groupBy, pick } from "../../core/model/collections.js";
import type { GateDecision } from "../../core/model/decision.js";
import { FlywheelError } from "../../core/model/errors.js";
import { type Evidence, type Experiment, isExperiment } from "../../core/model/evidence.js";
import type { Fix, StoredFix } from "../../core/model/fix.js";
import { isOnlySimulated } from "../../core/model/learning.js";
import { localDayOf } from "../../core/model/periods.js";
import { titleOfSubject } from "../../core/model/subject.js";
import { clipEnd, clipMiddle } from "../../core/model/text.js";
import { covers } from "../../diagnose/cluster/standing.js";
import { planFix } from "../../fix/apply/plan.js";
import { targetPathOf } from "../../fix/apply/presence.js";
import { entriesOn } from "../../fix/attest/ledger-file.js";
import { asWorded } from "../../fix/kinds/list.js";
import { listWaitingFixes } from "../../fix/review/queue.js";
import type { Recurrence, WatchedFix } from "../../measure/watch/record.js";
import type { Context } from "../../platform/context.js";
import type { Store } from "../../platform/store/store.js";
import type { Selection } from "../../platform/store/tables/selection.js";
import type { AtlasEvidence, AtlasFix, Place, SinceLanding } from "./data.js";

const KEPT = { runs: 8, command: 400, output: 300 };

interface Listed {
  readonly fix: StoredFix;
  readonly isWaiting: boolean;
}

/** Those that wait, longest first, then those in force, then the others. */
export function fixesByUrgency(store: Store): Listed[] {
  const waiting = listWaitingFixes(store, { all: true }).filter(({ state }) => state !== "blocked");
  const ids = new Set(waiting.map(({ id }) => id));
  const others = store.fixes.list().filter(({ id }) => !ids.has(id));
  const first = (state: string) => (a: StoredFix, b: StoredFix) =>
    Number(b.state === state) - Number(a.state === state);
  return [...waiting.sort(first("queued")), ...others.sort(first("applied"))].map((fix) => ({
    fix,
    isWaiting: ids.has(fix.id),
  }));
}

/** Whether it is meant to prevent a failure that these projects or this client have had, at any time. */
export function answersFailureIn(store: Store, fix: Fix, selection: Selection): boolean {
  return store.observations.inCluster(fix.cluster, { ...selection, since: null }).some((each) => covers(fix, each));
}

function placesCoveredBy(fix: Fix, places: readonly Place[]): number[] {
  return places.flatMap((place, index) => (covers(fix, place) ? index : []));
}

export function describeFix(
  context: Context,
  { fix, isWaiting }: Listed,
  places: readonly Place[],
  watched: WatchedFix | undefined,
): AtlasFix {
  const { store } = context;
  const worded = asWorded(fix);
  const { id, scope } = worded;
  const clusters = store.fixes.clustersOf(id);
  const { diff, gate, isMissing, notices } = readPlan(context, fix);
  return {
    ...pick(worded, "id", "kind", "state", "source", "verdict", "effect", "advice"),
    isMissing,
    gate,
    isWaiting: isWaiting && gate?.ruling !== "block",
    isSimulated: isOnlySimulated(fix),
    clusters,
    problem: titleOfSubject(fix.subject) ?? store.clusters.readTitle(clusters[0] ?? fix.cluster),
    day: localDayOf(Date.parse(fix.changedAt)),
    project: scope.kind === "project" ? scope.root : null,
    places: placesCoveredBy(fix, places),
    target: targetPathOf(fix, store.home),
    diff: diff ?? linesChangedBy(worded),
    setup: setupOf(fix),
    isGuard: isGuard(fix),
    evidence: newestOfEachKind(store.fixes.evidence(id)).map(describeEvidence),
    notices: [...notices, ...(fix.rejection ? [`Rejected: ${fix.rejection}`] : [])],
    sinceLanding: watched ? describeSinceLanding(watched) : null,
  };
}

/** One file that cannot be read is told on its fix's page, and does not cost the reader the whole atlas. */
function readPlan(context: Context, fix: StoredFix): Pick<AtlasFix, "diff" | "gate" | "isMissing" | "notices"> {
  try {
    const { diff, gate, isMissing, notices } = planFix(context, fix).plan;
    const isLanded = fix.state === "applied" && !isMissing;
    return isLanded
      ? { diff: isGuard(fix) ? diff : null, gate: gateAtLanding(context.store, fix), isMissing, notices }
      : { diff, gate, isMissing, notices };
  } catch (error) {
    if (!(error instanceof FlywheelError)) throw error;
    return { diff: null, gate: null, isMissing: false, notices: [`${error.message} ${error.remedy}`] };
  }
}

/** The ledger keeps the objections' codes, not their words. */
function gateAtLanding(store: Store, { id }: Fix): GateDecision | null {
  const gate = entriesOn(store, id).findLast(({ event }) => event === "applied")?.gate;
  if (!gate) return null;
  const objections = gate.objections.map((code) => ({ code, ruling: "needs_approval" as const, message: "" }));
  return { ruling: gate.ruling, objections };
}

/** For a fix that is in its file already, or cannot go in: its own lines, with none of the file's around them. */
function linesChangedBy(fix: Fix): string | null {
  const editor = editorOf(fix);
  if (editor === null) return null;
  const marked = (mark: string, text: string): string[] => (text ? text.split("\n").map((line) => mark + line) : []);
  return [...marked("-", editor.removed), ...marked("+", editor.added)].join("\n");
}

function describeSinceLanding(watched: WatchedFix): SinceLanding {
  const { before, after, series, offers } = watched;
  const counts = (span: Recurrence): Recurrence => pick(span, "sessions", "affected", "rate", "interval");
  return {
    ...pick(watched, "standing", "obstacles", "finding", "period", "change", "withoutChance"),
    before: counts(before),
    after: counts(after),
    series: series.map((point) => ({
      ...counts(point),
      offset: point.offset,
      day: localDayOf(Date.parse(point.start)),
    })),
    offers: offers.map(({ detail, command }) => ({ detail, command })),
  };
}

/** A measurement that was repeated, with the same verdict, is shown once. */
function newestOfEachKind(evidence: readonly Evidence[]): Evidence[] {
  return [...groupBy(evidence.toReversed(), ({ method, verdict }) => `${method} ${verdict}`).values()].map(
    ([newest]) => newest,
  );
}

function describeEvidence(evidence: Evidence): AtlasEvidence {
  const { measuredAt, runs } = evidence;
  return {
    ...pick(evidence, "method", "verdict", "detail"),
    day: localDayOf(Date.parse(measuredAt)),
    gain: isExperiment(evidence) ? gainOf(evidence) : null,
    runs: runs.slice(0, KEPT.runs).map(({ form, command, exitCode, output }) => ({
      form,
      exitCode,
      command: clipEnd(command, KEPT.command),
      output: clipMiddle(output, KEPT.output),
    })),
  };
}

function gainOf({ figures: { delta, low, high, ceiling } }: Experiment): AtlasEvidence["gain"] {
  return { delta, low, high, unit: ceiling === undefined ? "share" : "calls" };
}
