/**
 * The way from a cluster to its fix: list the candidates, prove them, pick one.
 *
 * Say that `python app.py` failed in four sessions, and each went on with `python3 app.py`.
 *
 * 1. List. The sources are asked in order, and the first that has anything gives the candidates. Nobody has edited a
 *    fix, so the recoveries give two: the note "Use `python3`, not `python`", and a guard with the same rule.
 * 2. Prove. In the sandbox `python app.py` still fails and `python3 app.py` works, which confirms the note. Only if the
 *    note could not be tested, as on a machine with no sandbox, would the guard be backtested.
 * 3. Pick. The note is taken. It lands if the gate allows it and the user asked for that, and else waits in the queue.
 */

import { changesEnvironment } from "../../core/model/change.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Fix, StoredFix } from "../../core/model/fix.js";
import { standingOf } from "../../core/model/standing.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import { applyFix, holdBack } from "../../fix/apply/apply.js";
import { type Plan, planFix } from "../../fix/apply/plan.js";
import { describeRejection, rejectedInAnyKind, rejectedTwin } from "../../fix/apply/rejected.js";
import { isProvenBy } from "../../fix/kinds/list.js";
import { asGuard, deriveFix } from "../../fix/propose/propose.js";
import { listFixesFor } from "../../fix/writers/earlier-fixes.js";
import { measureFix } from "../../measure/proofs/measure.js";
import type { Context } from "../../platform/context.js";
import type { NoCandidate, StepResult, StepSettings } from "./step.js";

/** What the sources of candidates have to go on. */
export interface Search {
  readonly members: Members;
  /** The stored fixes for these failures on which nobody has decided. */
  readonly waiting: readonly StoredFix[];
  /** What follows from the transcripts with no model, best first. */
  readonly derived: readonly Fix[];
  readonly writer: FixWriter | null;
  /** The rejection that rules out a fix which Flywheel worded itself. */
  findRejection(fix: Fix): StoredFix | undefined;
}

export interface FixWriter {
  /** It stands in for a model, and its fixes fix nothing. */
  readonly isPlaceholder: boolean;
  ask(members: Members): Promise<readonly StoredFix[] | NoCandidate>;
}

/** A source gives forms of one fix, best first, or says why it has none. */
type Source = (search: Search) => readonly Fix[] | Promise<readonly Fix[] | NoCandidate>;

const personsEdit: Source = ({ waiting }) => waiting.filter(({ source }) => source === "person").slice(0, 1);

const recoveries: Source = ({ derived }) => derived.filter(({ source }) => source === "recoveries");

/** It has been paid for. A placeholder is no reason not to ask a model. */
const writtenEarlier: Source = ({ waiting, writer }) =>
  waiting.filter(({ source }) => source === "model" || (source === "placeholder" && writer?.isPlaceholder)).slice(0, 1);

const writtenNow: Source = ({ writer, members }) => writer?.ask(members) ?? [];

const stockAdvice: Source = ({ derived }) => derived.filter(({ source }) => source === "stock");

/** Where a fix comes from, best first, for the loop and for `propose`. */
const SOURCES: readonly Source[] = [personsEdit, recoveries, writtenEarlier, writtenNow, stockAdvice];

/** Finds the fix for these failures, and lands it or holds it back. Throws `no_fix_known` if no source has one. */
export async function findFix(
  context: Context,
  members: Members,
  settings: StepSettings,
  writer: FixWriter | null,
): Promise<StepResult> {
  const derived = deriveFix(context, members, settings);
  const candidates = await listCandidates(startSearch(context, members, derived, settings, writer));
  if ("result" in candidates) return { ...candidates, plan: null };
  const [first, ...alternatives] = candidates;
  if (!first) throw derived;

  const preferred = await prove(context, first, settings);
  const obstacle = whyUntested(preferred);
  // An alternative never takes the place of a fix that was tested, even if the test spoke against it.
  for (const alternative of obstacle === null ? [] : alternatives) {
    const plan = await prove(context, alternative, settings);
    if (plan.fix.verdict === "confirmed")
      return landOrHoldBack(context, plan, settings, `A ${first.kind} could not be tested. ${obstacle}`);
  }
  return landOrHoldBack(context, preferred, settings, null);
}

function startSearch(
  { store }: Context,
  members: Members,
  derived: Fix | FlywheelError,
  { kind, target }: StepSettings,
  writer: FixWriter | null,
): Search {
  const stored = listFixesFor(store, members);
  const known = derived instanceof FlywheelError ? null : derived;
  // Where the loop chooses the kind, advice that was rejected as a guard is not offered again as a note.
  const findRejection = (fix: Fix): StoredFix | undefined =>
    rejectedTwin(store, fix) ?? (kind ? undefined : rejectedInAnyKind(fix, stored, members));
  // A note prevents the mistake, where a guard only cuts it short.
  const guard = known && !kind && !target ? asGuard(store, known) : null;
  // Stock advice will do for a tool's own error. A command that fails may have a cause that a writer can remove.
  const isEnough = known?.criterion.witnesses.length === 0 && !findRejection(known);
  return {
    members,
    waiting: stored.filter((fix) => ["proposed", "queued"].includes(fix.state) && fix.kind === (kind ?? fix.kind)),
    derived: [known, guard].filter((fix) => fix !== null),
    writer: writer && isEnough ? { isPlaceholder: writer.isPlaceholder, ask: async () => [] } : writer,
    findRejection,
  };
}

/** The candidates of the first source that has any. Else why there are none, or an empty list if no source says. */
export async function listCandidates(search: Search): Promise<readonly Fix[] | NoCandidate> {
  let refusal: NoCandidate | undefined;
  let rejected: StoredFix | undefined;
  // The gate judges what a writer or a person wrote.
  const rejectionOf = (fix: Fix): StoredFix | undefined => (fix.author ? undefined : search.findRejection(fix));
  for (const source of SOURCES) {
    const found = await source(search);
    if ("result" in found) {
      // In a dry run, it is not known whether the sources after the writer would be needed.
      if (found.result === "would_ask") return found;
      refusal = found;
    } else if (found[0]) {
      const rejection = rejectionOf(found[0]);
      if (!rejection) return found.filter((fix) => !rejectionOf(fix));
      rejected ??= rejection;
    }
  }
  return refusal ?? (rejected ? { result: "rejected", reason: describeRejection(rejected), rejected } : []);
}

/** Stores a candidate, measures it if that is due, and asks the gate. */
async function prove(context: Context, candidate: Fix, settings: StepSettings): Promise<Plan> {
  const { store, now } = context;
  const fix = store.fixes.add(candidate, now());
  // A verdict is kept until the fix is to land: a replay can take minutes, and `measure` repeats one.
  const isDue = fix.verdict === null || fix.verdict === "could_not_run" || (settings.land && !changesEnvironment(fix));
  // A guard's backtest runs no command, so it is safe in a dry run and for a fix that the gate blocks.
  if (!isDue || !isProvenBy(fix, "backtest")) {
    const { plan } = planFix(context, fix);
    if (!isDue || plan.gate.ruling === "block" || settings.dryRun) return plan;
  }
  // Nobody has approved anything here, so a set-up command gets no network.
  await measureFix(context, fix, { timeoutMs: settings.timeoutMs });
  return planFix(context, store.fixes.find(fix.id) ?? fix).plan;
}

function whyUntested({ fix, evidence, gate }: Plan): string | null {
  const { proof } = standingOf(fix, evidence);
  if (proof?.verdict === "could_not_run" || proof?.verdict === "not_replayable") return proof.detail;
  return gate.objections.find(({ code }) => code === "project_absent")?.message ?? null;
}

/** An environment fix, and one that a person is editing, are a person's to land. */
function landOrHoldBack(context: Context, plan: Plan, settings: StepSettings, reason: string | null): StepResult {
  const { fix, gate } = plan;
  const lands = settings.land && gate.ruling === "allow" && !changesEnvironment(fix) && fix.source !== "person";
  if (lands) applyFix(context, fix, false);
  else holdBack(context, plan);
  const result = lands ? "applied" : gate.ruling === "block" ? "blocked" : "queued";
  return { result, reason, plan: { ...plan, fix: context.store.fixes.find(fix.id) ?? fix } };
}
