import { rmSync } from "node:fs";
import { editsInstructions, isGuard } from "../../core/model/change.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Measurement, TrialVerdict } from "../../core/model/evidence.js";
import type { FieldEnding, StoredFieldTrial } from "../../core/model/field.js";
import { type StoredFix, withId, withoutState } from "../../core/model/fix.js";
import { applyFix } from "../../fix/apply/apply.js";
import { planFix } from "../../fix/apply/plan.js";
import { findActiveClients, findLoadLimit } from "../../fix/instructions/loading.js";
import { placeNote } from "../../fix/propose/note.js";
import type { Context } from "../../platform/context.js";
import { trialFolder } from "../../platform/home/trial-files.js";
import { readSmallFile } from "../../platform/system/files.js";
import { recordEvidence } from "../proofs/measure.js";
import { describeArms, type FieldTrial, readFieldTrial } from "./record.js";

/** Stops a trial with the sessions counted so far. The user asked for that, so no notice of it is left for later. */
export function stopFieldTrial(context: Context, trial: StoredFieldTrial): FieldTrial {
  const { store } = context;
  endTrial(context, trial, "stopped");
  finishTrial(context, trial.id);
  store.field.markTold(trial.id);
  return readFieldTrial(store, store.field.find(trial.id) as StoredFieldTrial);
}

/** Fixes the verdict and records it as evidence, unless another process has. */
export function endTrial(context: Context, trial: StoredFieldTrial, reason: FieldEnding["reason"]): void {
  const { store, now } = context;
  store.transaction(() => {
    if (store.field.find(trial.id)?.ending !== null) return;
    store.field.end(trial.id, { reason, at: now() });
    const record = readFieldTrial(store, trial);
    if (record.control.sessions + record.treated.sessions > 0)
      recordEvidence(context, store.fixes.find(trial.fix) as StoredFix, measurementOf(record));
  });
}

/** Clears up after a trial that has ended. If it is cut short, the next harvest does it again. */
export function finishTrial(context: Context, id: string): void {
  const { store } = context;
  const trial = store.field.find(id);
  if (!trial?.ending || trial.notices !== null) return;
  // A hook may add a file while the folder is being emptied.
  rmSync(trialFolder(store.home, id), { recursive: true, force: true, maxRetries: 3 });
  const { verdict } = readFieldTrial(store, trial);
  const takenOut = trial.design.takenOut.flatMap((fix) => store.fixes.find(fix) ?? []);
  const stillOut = takenOut.filter(({ state }) => state !== "applied");
  store.field.finish(
    id,
    stillOut.map((fix) => putBack(context, fix, verdict)),
  );
}

function measurementOf(record: FieldTrial): Measurement {
  const { verdict, delta, interval, alpha, outcome, ceiling, control, treated, savedPerSession: saved } = record;
  const figures = {
    delta,
    low: interval[0],
    high: interval[1],
    alpha,
    ...(outcome === "detour" ? { ceiling } : {}),
    controlSessions: control.sessions,
    controlAffected: control.affected,
    treatedSessions: treated.sessions,
    treatedAffected: treated.affected,
    ...(saved && { callsSaved: saved.calls, secondsSaved: saved.seconds, tokensSaved: saved.tokens }),
  };
  return { method: "field", verdict, detail: describeArms(record), figures, runs: [] };
}

/** Applies again a fix that its trial took out, unless it did not help, and says what became of it. The approval at the start covers this. */
function putBack(context: Context, fix: StoredFix, verdict: TrialVerdict): string {
  if (fix.state === "rejected") return `The ${fix.kind} stays out, because you rejected it.`;
  if (verdict === "harmed" || verdict === "no_effect")
    return `The ${fix.kind} stays out. \`flywheel apply ${fix.id}\` would put it back.`;
  try {
    const placed = placeAgain(context, fix);
    const { target } = applyFix(context, placed, true);
    if (isGuard(fix)) return `The ${fix.kind} is in force again.`;
    return `The ${fix.kind} is back in ${target}${placed.id === fix.id ? "" : `, in a new place and so as ${placed.id}`}.`;
  } catch (error) {
    if (!(error instanceof FlywheelError)) throw error;
    return `The ${fix.kind} could not be put back. ${error.message} See \`flywheel show ${fix.id}\`.`;
  }
}

/** The note, anchored anew if the lines beside it were edited during the trial. That gives it a new id. */
function placeAgain(context: Context, fix: StoredFix): StoredFix {
  const { objections } = planFix(context, fix).plan.gate;
  const hasLostItsPlace = objections.length > 0 && objections.every(({ code }) => code.startsWith("anchor_"));
  const { id, ...note } = withoutState(fix);
  if (!editsInstructions(note) || !hasLostItsPlace) return fix;
  const { path, lines } = note.edit;
  const { machine } = context;
  const readers = findActiveClients([note.agents[0]], machine).filter(({ name }) => note.agents.includes(name));
  const edit = placeNote(
    path,
    readSmallFile(path),
    [...lines],
    findLoadLimit(path, readers, note.scope, machine)?.bytes ?? null,
  );
  return context.store.fixes.add(withId({ ...note, edit, replaces: id }), context.now());
}
