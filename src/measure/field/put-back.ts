import { editsInstructions, isGuard } from "../../core/model/change.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { TrialVerdict } from "../../core/model/evidence.js";
import type { StoredFix } from "../../core/model/fix.js";
import { withId, withoutState } from "../../core/model/fix.js";
import { applyFix } from "../../fix/apply/apply.js";
import { planFix } from "../../fix/apply/plan.js";
import { clientsAtWork, roomIn } from "../../fix/instructions/reach.js";
import { placeNote } from "../../fix/propose/note.js";
import type { Context } from "../../platform/context.js";
import { readSmallFile } from "../../platform/system/files.js";

/** Says what became of a fix that its trial took out. The approval at the start covers this. */
export function putBack(context: Context, fix: StoredFix, verdict: TrialVerdict): string {
  if (fix.state === "rejected") return `The ${fix.kind} stays out, because you rejected it.`;
  if (verdict === "harmed" || verdict === "no_effect")
    return `The ${fix.kind} stays out. \`flywheel apply ${fix.id}\` would put it back.`;
  try {
    const placed = inItsFileNow(context, fix);
    const { target } = applyFix(context, placed, true);
    if (isGuard(fix)) return `The ${fix.kind} is in force again.`;
    return `The ${fix.kind} is back in ${target}${placed.id === fix.id ? "" : `, in a new place and so as ${placed.id}`}.`;
  } catch (error) {
    if (!(error instanceof FlywheelError)) throw error;
    return `The ${fix.kind} could not be put back. ${error.message} See \`flywheel show ${fix.id}\`.`;
  }
}

/** A trial takes weeks, in which the lines beside a note may well be edited. Its place is a part of its id. */
function inItsFileNow(context: Context, fix: StoredFix): StoredFix {
  const { objections } = planFix(context, fix).plan.gate;
  const hasLostItsPlace = objections.length > 0 && objections.every(({ code }) => code.startsWith("anchor_"));
  const { id, ...note } = withoutState(fix);
  if (!editsInstructions(note) || !hasLostItsPlace) return fix;
  const { path, lines } = note.edit;
  const { machine } = context;
  const readers = clientsAtWork([note.agents[0]], machine).filter(({ name }) => note.agents.includes(name));
  const edit = placeNote(
    path,
    readSmallFile(path),
    [...lines],
    roomIn(path, readers, note.scope, machine)?.bytes ?? null,
  );
  return context.store.fixes.add(withId({ ...note, edit, replaces: id }), context.now());
}
