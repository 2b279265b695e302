import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { FlywheelError } from "../../core/model/errors.js";
import type { Edit, Fix, StoredFix } from "../../core/model/fix.js";
import { setupOf } from "../../core/model/fix.js";
import { listed } from "../../core/model/text.js";
import { blockNow, revertEdit, wordingOf } from "../../core/text-edit/edit.js";
import { linesOf } from "../../core/text-edit/lines.js";
import { blocksIn, findMarker, scanMarkdown } from "../../core/text-edit/markers.js";
import type { Replacement } from "../../core/text-edit/replacement.js";
import { isReverted, revertReplacement } from "../../core/text-edit/site.js";
import { targetPathOf } from "../../diagnose/cluster/presence.js";
import type { Context } from "../../platform/context.js";
import { readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { decisionOn } from "../attest/decisions.js";
import type { FixChange } from "./apply.js";
import { otherBranchesWith } from "./branches.js";
import {
  commitWrite,
  contentBefore,
  recordWithoutWriting,
  removeEmptyFolders,
  type Write,
} from "./journalled-write.js";
import { isLeftBehind, landingOf } from "./left-behind.js";
import { diffOf } from "./plan.js";
import { withSecretsOf } from "./secrets.js";

/**
 * Takes a fix back out. An untouched file gets its exact bytes back, and a changed one keeps the changes. A fix that
 * is already undone is taken out again if a checkout has brought it back.
 */
export function undoFix(context: Context, fix: StoredFix): FixChange {
  const { store } = context;
  return store.exclusively(() => takeOut(context, store.fixes.find(fix.id) ?? fix));
}

function takeOut(context: Context, fix: StoredFix): FixChange {
  const { store } = context;
  const target = targetPathOf(fix, store.home);
  const trial = store.field.running().find((each) => [each.fix, ...each.design.takenOut].includes(fix.id));
  if (trial && fix.state !== "applied")
    throw conflict(
      `Half of your sessions get ${fix.id} from a field trial.`,
      `Run \`flywheel field stop ${trial.id}\` first.`,
    );
  if (fix.state === "applied" && setupOf(fix) !== null) return withdrawApproval(context, fix, target);
  const write = fix.state === "applied" || isLeftBehind(store, fix) ? landingOf(store, fix) : null;
  if (!write && fix.state === "undone") return { fix, target, diff: null };
  if (!write)
    throw new FlywheelError("bad_input", `${fix.id} has not been applied.`, "Run `flywheel fixes` to see which have.");

  const path = resolveLinks(fix.kind === "guard" ? target : write.path);
  // A folder that we made may well have been deleted with the fix. One that was there before has more likely moved.
  if (fix.kind !== "guard" && !existsSync(dirname(write.folders?.at(-1) ?? path))) {
    const remedy = "If the folder has moved, move it back, or take the fix out by hand. If it is gone, so is the fix.";
    throw conflict(`The fix was written to ${path}, and that folder is no longer there.`, remedy);
  }
  const before = readSmallFile(path);
  const after = before === null ? null : without(context, withSecretsOf(before, fix), write, before);

  const elsewhere = fix.kind === "guard" ? null : otherBranchesWith(fix, path, context.machine);
  const branches = elsewhere?.names ?? [];
  const names = listed(branches);
  if (before === after && branches.length > 0 && !elsewhere?.wasHereToo)
    throw conflict(
      `${fix.id} is not in ${path} as checked out, but ${names} ${branches.length > 1 ? "have" : "has"} it.`,
      `Check that branch out in ${dirname(path)}, or take the fix out of it by hand and commit. Then run this again. The fix is still applied.`,
    );

  const change = { path, before, after };
  const diff = before === after ? null : diffOf(change);
  commitWrite(context, change, decisionOn("undone", { fix, diff, evidence: [], gate: null }, "person"));
  if (fix.kind !== "guard") removeEmptyFolders(write);
  const notices = [`It is also committed on ${names}. Merge this change there, or switch and run \`undo\` again.`];
  return { fix: store.fixes.find(fix.id) as StoredFix, target, diff, ...(branches.length > 0 ? { notices } : {}) };
}

function withdrawApproval(context: Context, fix: StoredFix, target: string): FixChange {
  recordWithoutWriting(context, decisionOn("undone", { fix, diff: null, evidence: [], gate: null }, "person"));
  const notices = [
    "Flywheel did not run the set-up command, so it cannot reverse it. If you ran it, its effects remain.",
  ];
  return { fix: context.store.fixes.find(fix.id) as StoredFix, target, diff: null, notices };
}

function without(context: Context, fix: Fix, write: Write, content: Uint8Array): Uint8Array | null {
  if (fix.kind === "guard") return null;
  const exact = contentBefore(write, content);
  if (exact !== undefined) return exact;
  if (fix.kind === "note") return withoutNote(context, write.path, content, fix.edit);
  if (fix.kind === "environment" && fix.edit?.find) return withoutReplacement(write, content, fix.edit);
  throw conflict(
    `${write.path} has been edited since the fix created it, and undoing it would lose that.`,
    "Move or delete the file, then run this again.",
  );
}

function withoutReplacement({ path, site }: Write, content: Uint8Array, edit: Replacement): Uint8Array {
  const reverted = site && revertReplacement(content, edit, site);
  if (reverted) return reverted;
  if (isReverted(content, edit)) return content;
  throw conflict(
    `The lines that the fix changed in ${path} have been edited or copied, and undoing it could lose that.`,
    "Put the old text back by hand (it is `edit.find` in `flywheel fixes --json`), then run this again.",
  );
}

function withoutNote({ store }: Context, path: string, content: Uint8Array, edit: Edit): Uint8Array | null {
  const lines = linesOf(content);
  // A block that was only laid out anew, or emptied, holds no words of the user's.
  const block = blockNow(lines, edit);
  const isAllOurs = block !== null && ["", wordingOf(edit.lines)].includes(wordingOf(block));
  const isSingle = lines.filter(({ text }) => text.trimEnd() === edit.lines[0]).length === 1;
  const reverted = revertEdit(content, isAllOurs && isSingle ? { ...edit, lines: block } : edit);
  if (reverted) {
    const weCreatedIt = store.journal.writesTo(path).some(({ decision }) => decision.file?.before === null);
    return reverted.length === 0 && weCreatedIt ? null : reverted;
  }
  const at = (index: number): string => `line ${index + 1} of ${path}`;
  const byHand = "Remove the block by hand, markers included, then run this again.";
  const [begin, end] = [findMarker(lines, edit.lines[0]), findMarker(lines, edit.lines.at(-1))];
  if (blocksIn(lines).some((each) => each.begin === begin && each.end === null))
    throw conflict(`The note that begins at ${at(begin)} has no end marker, so where it ends is unknown.`, byHand);
  if (begin >= 0 || end >= 0)
    throw conflict(
      `The note at ${at(begin >= 0 ? begin : end)} has been edited or copied, and undoing it would lose that.`,
      byHand,
    );
  const { openFrom } = scanMarkdown(lines);
  if (openFrom !== null && lines.slice(openFrom).some(({ text }) => text === edit.lines[0]))
    throw conflict(
      `The note lies in a code fence or comment that opens at ${at(openFrom)} and is never closed.`,
      "Close it, then run this again.",
    );
  // With no marker left, the user has already taken the note out.
  return content;
}

function conflict(message: string, remedy: string): FlywheelError {
  return new FlywheelError("conflict", message, remedy);
}
