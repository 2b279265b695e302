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

import { changesEnvironment, isGuard } from "../../core/model/change.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Fix, StoredFix } from "../../core/model/fix.js";
import { standingOf } from "../../core/model/standing.js";
import { covers } from "../../diagnose/cluster/standing.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import { applyFix, holdBack } from "../../fix/apply/apply.js";
import { type Plan, planFix } from "../../fix/apply/plan.js";
import { describeRejection, findRejectedFix } from "../../fix/apply/rejected.js";
import { givesSameAdvice } from "../../fix/kinds/same-advice.js";
import { noFixKnown } from "../../fix/propose/advice.js";
import { asGuard, deriveFix, listFixesFor } from "../../fix/propose/derive.js";
import { measureFix } from "../../measure/proofs/measure.js";
import type { Context } from "../../platform/context.js";
import type { NoCandidate, StepResult, StepSettings } from "./step.js";

/** What the sources of candidates have to go on. */
export interface Search {
  readonly context: Context;
  readonly members: Members;
  /** Whether the kind of fix is left open. Advice that was rejected as a guard is then not offered again as a note. */
  readonly anyKind: boolean;
  /** The stored fixes for these failures on which nobody has decided. */
  readonly waiting: readonly StoredFix[];
  /** What follows from the transcripts with no model, best first. */
  readonly derived: readonly Fix[];
  readonly writer: FixWriter | null;
}

export interface FixWriter {
  /** It stands in for a model, and its fixes fix nothing. */
  readonly isPlaceholder?: boolean;
  /** Nobody asked for this brief in particular, so it is sent only if it is needed. */
  readonly isRationed?: boolean;
  ask(members: Members): Promise<[StoredFix] | NoCandidate>;
}

/** A source gives forms of one fix, best first, or says why it has none. */
type Source = (search: Search) => readonly Fix[] | Promise<readonly Fix[] | NoCandidate>;

const personsEdit: Source = ({ waiting }) => waiting.filter(({ source }) => source === "person").slice(0, 1);

const specificAdvice: Source = ({ derived }) => derived.filter(({ source }) => source !== "stock");

/** It has been paid for. A placeholder is no reason not to ask a model. */
const writtenEarlier: Source = ({ waiting, writer }) =>
  waiting.filter(({ source }) => source === "model" || (source === "placeholder" && writer?.isPlaceholder)).slice(0, 1);

/** Stock advice will do for a tool's own error. A command that fails may have a cause that a writer can remove. */
const writtenNow: Source = (search) => {
  const { writer, members, derived } = search;
  const isAnswered = derived.some((fix) => fix.criterion.witnesses.length === 0 && !findRejection(search, fix));
  return writer === null || (writer.isRationed && isAnswered) ? [] : writer.ask(members);
};

const stockAdvice: Source = ({ derived }) => derived.filter(({ source }) => source === "stock");

/**
 * Where a fix comes from, best first, for the loop and for `propose`. A source that needs neither a model nor a stored
 * fix belongs in `ADVICE_SOURCES`, from which `derived` is made, so that the reports count it too.
 */
const SOURCES: readonly Source[] = [personsEdit, specificAdvice, writtenEarlier, writtenNow, stockAdvice];

/** Finds the fix for these failures, and lands it or holds it back. Throws `no_fix_known` if no source has one. */
export async function findFix(
  context: Context,
  members: Members,
  settings: StepSettings,
  writer: FixWriter | null,
): Promise<StepResult> {
  const { kind, target } = settings;
  const fix = deriveFix(context, members, settings);
  const isDerived = !(fix instanceof FlywheelError);
  // A note prevents the mistake, where a guard only cuts it short, so the guard comes second.
  const guard = isDerived && !kind && !target ? asGuard(context.store, fix) : null;
  const derived = isDerived ? [fix, ...(guard ? [guard] : [])] : [];
  const waiting = listFixesFor(context.store, members).filter(
    (each) => (each.state === "proposed" || each.state === "queued") && each.kind === (kind ?? each.kind),
  );
  const search = { context, members, anyKind: !kind, waiting, derived, writer };
  const candidates = await listCandidates(search, isDerived ? undefined : fix);
  if ("result" in candidates) return { ...candidates, plan: null };

  const [first, ...alternatives] = candidates;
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

/** The candidates of the first source that has any, or why a source has none. If no source says, it throws `error`. */
export async function listCandidates(search: Search, error?: FlywheelError): Promise<[Fix, ...Fix[]] | NoCandidate> {
  let refusal: NoCandidate | undefined;
  let rejected: StoredFix | undefined;
  for (const source of SOURCES) {
    const found = await source(search);
    if ("result" in found) {
      // In a dry run, it is not known whether the sources after the writer would be needed.
      if (found.result === "would_ask") return found;
      refusal = found;
    } else if (found[0]) {
      const rejection = findRejection(search, found[0]);
      if (!rejection) return [found[0], ...found.slice(1).filter((fix) => !findRejection(search, fix))];
      rejected ??= rejection;
    }
  }
  if (refusal) return refusal;
  if (rejected) return { result: "rejected", reason: describeRejection(rejected), rejected };
  throw error ?? noFixKnown(search.members);
}

/** The rejection that rules out a fix which Flywheel worded. The gate judges one that a writer or a person wrote. */
function findRejection({ context: { store }, members, anyKind }: Search, fix: Fix): StoredFix | undefined {
  if (fix.author) return undefined;
  const failures = members.filter((member) => covers(fix, member));
  const asAnyKind = (other: StoredFix): boolean =>
    other.state === "rejected" && givesSameAdvice(other, fix) && failures.some((member) => covers(other, member));
  return findRejectedFix(store, fix) ?? (anyKind ? store.fixes.list(fix.cluster).find(asAnyKind) : undefined);
}

/** Stores a candidate, measures it if that is due, and asks the gate. */
async function prove(context: Context, candidate: Fix, settings: StepSettings): Promise<Plan> {
  const { store, now } = context;
  const fix = store.fixes.add(candidate, now());
  // A verdict is kept until the fix is to land: a replay can take minutes, and `measure` repeats one.
  const isDue = fix.verdict === null || fix.verdict === "could_not_run" || (settings.land && !changesEnvironment(fix));
  // A guard's backtest runs no command, so it is safe in a dry run and for a fix that the gate blocks.
  if (!isDue || !isGuard(fix)) {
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
