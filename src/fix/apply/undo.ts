import { existsSync } from "node:fs";
import { dirname, relative } from "node:path";
import { isGuard, setupOf } from "../../core/model/change.js";
import { conflict, FlywheelError } from "../../core/model/errors.js";
import type { Fix, StoredFix } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import { foldersAround } from "../../core/model/paths.js";
import { escapeRegExp, listed } from "../../core/model/text.js";
import { REDACTED } from "../../core/redact/mark.js";
import { type Edit, type Editor, editorFor, isBlock } from "../../core/text-edit/editor.js";
import { decode } from "../../core/text-edit/lines.js";
import type { Replacement } from "../../core/text-edit/replacement.js";
import type { Context } from "../../platform/context.js";
import { readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { askGit } from "../../platform/system/git.js";
import { decisionOn } from "../attest/ledger.js";
import type { WriteResult } from "./apply.js";
import {
  commitWrite,
  contentBefore,
  type FileChange,
  recordWithoutWriting,
  removeEmptyFolders,
  type Write,
} from "./journalled-write.js";
import { diffOf } from "./plan.js";
import { findLandingWrite, isIn, isLeftBehind, targetPathOf } from "./presence.js";

/** The other local branches whose last commit holds a fix. */
interface Branches {
  readonly names: readonly string[];
  /** The current branch once had the fix, so if it lacks it now, someone took it out. */
  readonly wasHereToo: boolean;
}

const RECENT_VERSIONS = 50;

/**
 * Takes a fix back out. An untouched file gets its exact bytes back, and a changed one keeps the changes. A fix that
 * is already undone is taken out again if a checkout has brought it back.
 */
export function undoFix(context: Context, fix: StoredFix): WriteResult {
  const { store } = context;
  return store.exclusively(() => takeOut(context, store.fixes.find(fix.id) ?? fix));
}

function takeOut(context: Context, fix: StoredFix): WriteResult {
  const { store } = context;
  const target = targetPathOf(fix, store.home);
  const trial = store.field.running().find((each) => [each.fix, ...each.design.takenOut].includes(fix.id));
  if (trial && fix.state !== "applied")
    throw conflict(
      `Half of your sessions get ${fix.id} from a field trial.`,
      `Run \`flywheel field stop ${trial.id}\` first.`,
    );
  if (fix.state === "applied" && setupOf(fix) !== null) return withdrawApproval(context, fix, target);
  const write = fix.state === "applied" || isLeftBehind(store, fix) ? findLandingWrite(store, fix) : null;
  if (!write && fix.state === "undone") return { fix, target, diff: null };
  if (!write)
    throw new FlywheelError("bad_input", `${fix.id} has not been applied.`, "Run `flywheel fixes` to see which have.");

  const edit = isGuard(fix) ? null : fix.edit;
  if (edit) return undoEdit(context, fix, edit, write);
  const path = resolveLinks(target);
  return commitUndo(context, fix, { path, before: readSmallFile(path), after: null });
}

function undoEdit(context: Context, fix: StoredFix, edit: Edit | Replacement, write: Write): WriteResult {
  const path = resolveLinks(write.path);
  // A folder that we made may well have been deleted with the fix. One that was there before has more likely moved.
  if (!existsSync(dirname(write.folders?.at(-1) ?? path))) {
    const remedy = "If the folder has moved, move it back, or take the fix out by hand. If it is gone, so is the fix.";
    throw conflict(`The fix was written to ${path}, and that folder is no longer there.`, remedy);
  }
  const before = readSmallFile(path);
  const after = before && contentWithout(context, editorFor(withSecretsOf(before, edit)), write, before);

  const { names: branches, wasHereToo } = findOtherBranchesWith(fix, path, context.machine);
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

function commitUndo(context: Context, fix: StoredFix, change: FileChange): WriteResult {
  const { store } = context;
  const diff = change.before === change.after ? null : diffOf(change);
  commitWrite(context, change, decisionOn("undone", { fix, diff, evidence: [], gate: null }, "person"));
  return { fix: store.fixes.find(fix.id) as StoredFix, target: targetPathOf(fix, store.home), diff };
}

function withdrawApproval(context: Context, fix: StoredFix, target: string): WriteResult {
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
  const [, ...secrets] = new RegExp(pattern).exec(decode(content)) ?? [];
  return text.replaceAll(REDACTED, () => secrets.shift() ?? REDACTED);
}

/** Finds none if the file is in no repository, or git cannot say. `undo` can be run again on any branch, so nothing is lost. */
function findOtherBranchesWith(fix: Fix, path: string, machine: Machine): Branches {
  const folder = foldersAround(dirname(path)).find(existsSync) ?? "/";
  const git = (args: readonly string[], input = ""): Buffer | null => askGit(folder, args, machine, { input });
  const linesFrom = (args: readonly string[], input = ""): string[] =>
    git(args, input)?.toString().split("\n").slice(0, -1) ?? [];
  const fileAt = (commit: string): string => `${commit}:./${relative(folder, path)}`;
  const holds = (object: string): boolean => isIn(git(["cat-file", "blob", object]), fix);

  const names = linesFrom(["for-each-ref", "--format=%(HEAD)%(refname:lstrip=2)", "refs/heads"]).flatMap((line) =>
    line.startsWith("*") ? [] : line.slice(1),
  );
  if (names.length === 0) return { names, wasHereToo: false };
  const questions = names.map((name) => `${fileAt(`refs/heads/${name}`)}\n`).join("");
  // Many branches share a few versions of the file.
  const versions = linesFrom(["cat-file", "--batch-check=%(objectname)"], questions);
  const holding = new Set([...new Set(versions)].filter((version) => /^[\da-f]+$/.test(version) && holds(version)));
  // The point where the branches forked would not tell: a squash or a cherry-pick brings a fix over without it.
  const history = ["rev-list", `--max-count=${RECENT_VERSIONS}`, "HEAD", "--", relative(folder, path)];
  return {
    names: names.filter((_name, at) => holding.has(versions[at] ?? "")),
    wasHereToo: holding.size > 0 && linesFrom(history).some((commit) => holds(fileAt(commit))),
  };
}
