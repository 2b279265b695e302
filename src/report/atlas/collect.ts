import type { Filter } from "../../core/model/cluster.js";
import { pick } from "../../core/model/collections.js";
import type { LedgerEntry } from "../../core/model/decision.js";
import { asNumber, isObject } from "../../core/model/json.js";
import { dayInUtc, dayOf, localDayOf } from "../../core/model/periods.js";
import { resolveFilter } from "../../diagnose/cluster/filter.js";
import { regroup } from "../../diagnose/cluster/regroup.js";
import { describeHookFault, hookFaults } from "../../fix/apply/hook.js";
import { asRecorded, hashOfEntry, readLedgerLines } from "../../fix/attest/ledger-file.js";
import { verifyLedger } from "../../fix/attest/verify.js";
import { CurrentReach } from "../../fix/delivery/reach.js";
import { listFieldTrials } from "../../measure/field/record.js";
import { watchFixes } from "../../measure/watch/list.js";
import type { Context } from "../../platform/context.js";
import type { Store } from "../../platform/store/store.js";
import { describeClusters } from "./clusters.js";
import { countsWithin } from "./counts.js";
import type { AtlasData, AtlasLedger, AtlasTrial, LedgerRow } from "./data.js";
import { describeFieldTrial, describeLearning, describeTrial } from "./experiments.js";
import { answersFailureIn, describeFix, fixesByUrgency } from "./fixes.js";
import { asManyAsFit, SIZE_BUDGET, type SizeBudget, shortfall } from "./size-budget.js";

/** Gathers what the page shows. A file made for one project or client holds only the fixes for its own failures. */
export function collectAtlas(context: Context, filter: Filter = {}, budget: SizeBudget = SIZE_BUDGET): AtlasData {
  const { store } = context;
  regroup(store);
  const asked = resolveFilter(context, filter);
  const reach = new CurrentReach(context);
  const counts = countsWithin(store, asked, reach, budget.counts);
  const { places, activity, selection } = counts;
  const { leftOut, ...clusters } = describeClusters(store, counts, budget);

  const isEverywhere = asked.projects === null && asked.agent === null;
  const allFixes = fixesByUrgency(store).filter(({ fix }) => isEverywhere || answersFailureIn(store, fix, asked));
  const watched = new Map(watchFixes(context, reach).map((each) => [each.fix, each]));
  const fixes = asManyAsFit(allFixes, budget.fixes, (each) =>
    describeFix(context, each, places, watched.get(each.fix.id)),
  );
  const ids = new Set<string | null>(allFixes.map(({ fix }) => fix.id));

  const allTrials = trialsIn(store).filter(({ fix }) => isEverywhere || ids.has(fix));
  const trials = asManyAsFit(allTrials, budget.trials, (trial) => trial);
  const allLearning = isEverywhere ? store.learning.list() : [];
  const learning = asManyAsFit(allLearning, budget.learning, describeLearning);

  const ledger = describeLedger(store);
  const allRows = ledger.rows.filter(({ subject }) => isEverywhere || ids.has(subject));
  const rows = asManyAsFit(allRows, budget.ledger, (row) => row);

  return {
    today: dayOf(context.now()),
    anonymized: false,
    narrowedTo: [
      ...(filter.project === undefined ? [] : [`project ${filter.project}`]),
      ...(asked.agent === null ? [] : [`client ${asked.agent}`]),
      ...(asked.since === null ? [] : [`calls since ${dayInUtc(asked.since)}`]),
    ],
    places,
    activity,
    ...clusters,
    fixes,
    trials,
    learning,
    hookFaults: hookFaults(context, reach).map(describeHookFault),
    ledger: { ...ledger, rows },
    leftOut: [
      ...(selection.since === asked.since ? [] : [`All calls before some time on ${dayInUtc(selection.since ?? 0)}.`]),
      ...leftOut,
      ...shortfall(allFixes.length, fixes.length, "fix", "fixes"),
      ...shortfall(allTrials.length, trials.length, "older trial"),
      ...shortfall(allLearning.length, learning.length, "older learning run"),
      ...shortfall(allRows.length, rows.length, "older ledger entry", "older ledger entries"),
    ],
  };
}

function trialsIn(store: Store): AtlasTrial[] {
  const ids = store.clusters.ids();
  const subjectOf = (trial: { fix: string | null; cluster: string }): Pick<AtlasTrial, "cluster" | "problem"> => {
    const cluster = (trial.fix && store.fixes.clustersOf(trial.fix)[0]) ?? ids.get(trial.cluster) ?? trial.cluster;
    return { cluster, problem: ids.has(cluster) ? store.clusters.readTitle(cluster) : cluster };
  };
  return [
    ...store.trials.list().map((trial) => describeTrial(trial, subjectOf(trial))),
    ...listFieldTrials(store).map((trial) => describeFieldTrial(trial, subjectOf(trial))),
  ].sort((a, b) => b.day - a.day);
}

const LISTED_PROBLEMS = 10;

/** An entry that the store never recorded is one of the problems, and not one of the rows. */
function describeLedger(store: Store): AtlasLedger {
  const { ok, entries, problems } = verifyLedger(store);
  const rows = readLedgerLines(store)
    .map(({ entry }) => entry)
    .filter(isObject)
    .filter((entry) => store.ledger.holds({ seq: asNumber(entry.seq) ?? 0, hash: hashOfEntry(entry) }))
    .map(asRecorded)
    .map(describeEntry);
  return {
    ok,
    entries,
    problems: problems.slice(0, LISTED_PROBLEMS).map(({ line, message }) => `Line ${line}: ${message}.`),
    rows: rows.reverse(),
  };
}

function describeEntry(entry: LedgerEntry): LedgerRow {
  return {
    ...pick(entry, "seq", "event", "subject", "decidedBy", "approver", "hash"),
    day: localDayOf(Date.parse(entry.at)),
    evidence: entry.evidence.map((each) => pick(each, "method", "verdict")),
  };
}
