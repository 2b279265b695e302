import { rmSync } from "node:fs";
import type { Measurement } from "../../core/model/evidence.js";
import type { FieldEnding, StoredFieldTrial } from "../../core/model/field.js";
import type { StoredFix } from "../../core/model/fix.js";
import type { Context } from "../../platform/context.js";
import { trialFolder } from "../../platform/home/trial-files.js";
import { recordEvidence } from "../proofs/measure.js";
import { describeArms } from "./describe.js";
import { putBack } from "./put-back.js";
import { type FieldTrial, recordOf } from "./record.js";

/** Ends it on the sessions counted so far. Whoever asked for that needs no telling. */
export function stopFieldTrial(context: Context, trial: StoredFieldTrial): FieldTrial {
  const { store } = context;
  endTrial(context, trial, "stopped");
  finishTrial(context, trial.id);
  store.field.markTold(trial.id);
  return recordOf(store, store.field.find(trial.id) as StoredFieldTrial);
}

/** Fixes the verdict and records it as evidence, unless another process has. */
export function endTrial(context: Context, trial: StoredFieldTrial, reason: FieldEnding["reason"]): void {
  const { store, now } = context;
  store.transaction(() => {
    if (store.field.find(trial.id)?.ending !== null) return;
    store.field.end(trial.id, { reason, at: now() });
    const record = recordOf(store, trial);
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
  const { verdict } = recordOf(store, trial);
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
    ...{ delta, low: interval[0], high: interval[1], alpha },
    ...(outcome === "detour" ? { ceiling } : {}),
    ...{ controlSessions: control.sessions, controlAffected: control.affected },
    ...{ treatedSessions: treated.sessions, treatedAffected: treated.affected },
    ...(saved && { callsSaved: saved.calls, secondsSaved: saved.seconds, tokensSaved: saved.tokens }),
  };
  return { method: "field", verdict, detail: describeArms(record), figures, runs: [] };
}
