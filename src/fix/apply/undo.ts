import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { isGuard, setupOf } from "../../core/model/change.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { StoredFix } from "../../core/model/fix.js";
import { escapeRegExp, listed } from "../../core/model/text.js";
import { REDACTED } from "../../core/redact/mark.js";
import { type Edit, type Editor, editorFor, isBlock } from "../../core/text-edit/editor.js";
import type { Replacement } from "../../core/text-edit/replacement.js";
import type { Context } from "../../platform/context.js";
import { readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { decisionOn } from "../attest/decisions.js";
import type { FixChange } from "./apply.js";
import { otherBranchesWith } from "./branches.js";
import {
  commitWrite,
  contentBefore,
  type FileChange,
  recordWithoutWriting,
  removeEmptyFolders,
  type Write,
} from "./journalled-write.js";
import { diffOf } from "./plan.js";
import { isLeftBehind, landingOf, targetPathOf } from "./presence.js";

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

  const edit = isGuard(fix) ? null : fix.edit;
  if (edit) return undoEdit(context, fix, edit, write);
  const path = resolveLinks(target);
  return commitUndo(context, fix, { path, before: readSmallFile(path), after: null });
}

function undoEdit(context: Context, fix: StoredFix, edit: Edit | Replacement, write: Write): FixChange {
  const path = resolveLinks(write.path);
  // A folder that we made may well have been deleted with the fix. One that was there before has more likely moved.
  if (!existsSync(dirname(write.folders?.at(-1) ?? path))) {
    const remedy = "If the folder has moved, move it back, or take the fix out by hand. If it is gone, so is the fix.";
    throw conflict(`The fix was written to ${path}, and that folder is no longer there.`, remedy);
  }
  const before = readSmallFile(path);
  const after = before && contentWithout(context, editorFor(withSecretsOf(before, edit)), write, before);

  const { names: branches, wasHereToo } = otherBranchesWith(fix, path, context.machine);
  const names = listed(branches);
  if (before === after && branches.length > 0 && !wasHereToo)
    throw conflict(
      `${fix.id} is not in ${path} as checked out, but ${names} ${branches.length > 1 ? "have" : "has"} it.`,
      `Check that branch out in ${dirname(path)}, or take the fix out of it by hand and commit. Then run this again. The fix is still applied.`,
    );

  const undone = commitUndo(context, fix, { path, before, after });
  removeEmptyFolders(write);
  const notices = [`It is also committed on ${names}. Merge this change there, or switch and run \`undo\` again.`];
  return branches.length > 0 ? { ...undone, notices } : undone;
}

function commitUndo(context: Context, fix: StoredFix, change: FileChange): FixChange {
  const { store } = context;
  const diff = change.before === change.after ? null : diffOf(change);
  commitWrite(context, change, decisionOn("undone", { fix, diff, evidence: [], gate: null }, "person"));
  return { fix: store.fixes.find(fix.id) as StoredFix, target: targetPathOf(fix, store.home), diff };
}

function withdrawApproval(context: Context, fix: StoredFix, target: string): FixChange {
  recordWithoutWriting(context, decisionOn("undone", { fix, diff: null, evidence: [], gate: null }, "person"));
  const notices = [
    "Flywheel did not run the set-up command, so it cannot reverse it. If you ran it, its effects remain.",
  ];
  return { fix: context.store.fixes.find(fix.id) as StoredFix, target, diff: null, notices };
}

/** Null is "no such file". It is `content` itself if the user has already taken the edit out. */
function contentWithout({ store }: Context, editor: Editor, write: Write, content: Uint8Array): Uint8Array | null {
  const exact = contentBefore(write, content);
  if (exact !== undefined) return exact;
  const reverted = editor.revert(content, write.site);
  if (reverted) {
    const weCreatedIt = store.journal.writesTo(write.path).some(({ decision }) => decision.file?.before === null);
    return reverted.length === 0 && weCreatedIt ? null : reverted;
  }
  const obstacle = editor.conflictIn(content, write.path);
  if (obstacle) throw obstacle;
  return content;
}

/** An upgrade may have redacted a fix that had landed. Its file still has the secret, and undoing goes by the text. */
function withSecretsOf(content: Uint8Array, edit: Edit | Replacement): Edit | Replacement {
  if ("lines" in edit)
    return isBlock(edit) ? { ...edit, lines: unredacted(edit.lines.join("\n"), content).split("\n") } : edit;
  return { ...edit, find: unredacted(edit.find, content, edit.replace), replace: unredacted(edit.replace, content) };
}

/** `text` with each mark replaced by what the file has for the same mark of `landed`. */
function unredacted(text: string, content: Uint8Array, landed = text): string {
  if (!text.includes(REDACTED)) return text;
  const parts = landed.split(REDACTED).map((part) => escapeRegExp(part).replaceAll("\n", "\\r?\\n"));
  // A secret at either end is taken to be one word.
  const pattern = parts.reduce((start, part) => start + (start && part ? "(.+?)" : "(\\S+)") + part);
  const [, ...secrets] = new RegExp(pattern).exec(new TextDecoder().decode(content)) ?? [];
  return text.replaceAll(REDACTED, () => secrets.shift() ?? REDACTED);
}

function conflict(message: string, remedy: string): FlywheelError {
  return new FlywheelError("conflict", message, remedy);
}
