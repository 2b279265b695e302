import { editsInstructions } from "../../core/model/change.js";
import { FlywheelError } from "../../core/model/errors.js";
import { type StoredFix, withId } from "../../core/model/fix.js";
import { holdBack } from "../../fix/apply/apply.js";
import { type Plan, planFix } from "../../fix/apply/plan.js";
import { asWorded } from "../../fix/kinds/list.js";
import { PERSON } from "../../fix/propose/from-draft.js";
import type { Context } from "../../platform/context.js";
import { measureFix } from "../proofs/measure.js";

/** Makes a guard of a note's own rule and criterion, backtests it and puts it before a person. The note stays. */
export async function guardFromNote(context: Context, note: StoredFix): Promise<Plan> {
  const { store, now } = context;
  const { cluster, scope, criterion, advice, correction, original } = asWorded(note);
  const { source, author } = original ? ({ source: "person", author: PERSON } as const) : note;
  if (!editsInstructions(note) || correction === null) {
    const message = `${note.id} is not a note that corrects a command, so it holds no rule for a guard.`;
    throw new FlywheelError("no_fix_known", message, `Try \`flywheel propose --cluster ${cluster} --kind guard\`.`);
  }
  const content = { kind: "guard", cluster, scope, criterion, source, advice, correction } as const;
  const guard = store.fixes.add(withId(author ? { ...content, author } : content), now());
  await measureFix(context, guard);
  holdBack(context, planFix(context, guard).plan);
  return planFix(context, store.fixes.named(guard.id)).plan;
}
