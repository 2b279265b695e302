import { randomBytes } from "node:crypto";
import { mkdirSync } from "node:fs";
import writeFileAtomic from "write-file-atomic";
import { FlywheelError } from "../../core/model/errors.js";
import type { StoredFieldTrial } from "../../core/model/field.js";
import type { StoredFix } from "../../core/model/fix.js";
import { contentId } from "../../core/model/hash.js";
import { undoFix } from "../../fix/apply/undo.js";
import { decisionOn, flushLedger, recordDecision } from "../../fix/attest/ledger.js";
import { kindOf } from "../../fix/kinds/list.js";
import type { Context } from "../../platform/context.js";
import { type TrialFile, trialFolder, trialPath } from "../../platform/home/trial-files.js";
import { type FieldOptions, planFieldTrial } from "./design.js";
import { stopFieldTrial } from "./end.js";
import { WEEK_MS } from "./forecast.js";
import { type FieldTrial, readFieldTrial } from "./record.js";

export interface FieldStartOptions extends FieldOptions {
  /** A person's approval, where the plan asks for it. It never overrides a block. */
  readonly approved?: boolean | undefined;
  /** Makes the arms repeatable. By default it is drawn at random. */
  readonly seed?: string | undefined;
}

export function startFieldTrial(context: Context, fix: StoredFix, options: FieldStartOptions): FieldTrial {
  const { store, now } = context;
  const { fix: _fix, unhooked: _unhooked, weeks, approvals, ...design } = planFieldTrial(context, fix, options);
  if (approvals.length > 0 && !options.approved) {
    const message = `A field trial of ${fix.id} needs your approval. ${approvals.join(" ")}`;
    throw new FlywheelError("needs_approval", message, `Give it with \`flywheel field start ${fix.id} --yes\`.`);
  }
  // Stored before anything is taken out, so that whatever happens next, stopping the trial puts it back.
  const trial = store.transaction(() => {
    if (store.field.running().some((each) => each.fix === fix.id))
      throw new FlywheelError("conflict", `${fix.id} is already in a field trial.`, "See `flywheel field status`.");
    const [number, startedAt] = [store.field.list().length, now()];
    // Trials that were given the same seed must not share their arms.
    const seed = `${options.seed ?? randomBytes(16).toString("hex")} ${number}`;
    const content = { fix: fix.id, design, seed, startedAt, deadline: startedAt + Math.round(weeks * WEEK_MS) };
    const added = { id: contentId("ft", content), ...content, ending: null, notices: null };
    store.field.add(added);
    store.advice.refresh();
    const grounds = { fix, diff: null, evidence: store.fixes.evidence(fix.id), gate: null };
    recordDecision(store, decisionOn("field_started", grounds, options.approved ? "person" : "gate"), startedAt);
    return added;
  });
  flushLedger(store);
  try {
    for (const id of design.takenOut) undoFix(context, store.fixes.find(id) as StoredFix);
    openToSessions(store.home, trial, fix);
  } catch (error) {
    stopFieldTrial(context, trial);
    throw error;
  }
  return readFieldTrial(store, trial);
}

function openToSessions(home: string, { id, design, seed, deadline }: StoredFieldTrial, fix: StoredFix): void {
  const treatment = kindOf(fix).fieldTrial(fix);
  if (treatment === null) throw new Error(`${fix.id} has nothing to give to a session.`);
  const file: TrialFile = { format: 1, id, scope: fix.scope, agents: design.agents, seed, deadline, ...treatment };
  mkdirSync(trialFolder(home, id), { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(trialPath(home, id), `${JSON.stringify(file, null, 2)}\n`, { mode: 0o600 });
}
