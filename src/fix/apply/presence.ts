import { editorOf, editsInstructions, isGuard, setupOf } from "../../core/model/change.js";
import type { Fix, StoredFix } from "../../core/model/fix.js";
import { hashBytes } from "../../core/model/hash.js";
import { rewordingOf } from "../../platform/advice/reworded.js";
import { guardPath } from "../../platform/home/guards.js";
import type { Store } from "../../platform/store/store.js";
import { obstacleAt, readIfReadable, readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { isSameFix } from "../kinds/list.js";
import type { Write } from "./journalled-write.js";

/** Whether a file holds a fix, whatever else has changed in it. */
export function isIn(content: Uint8Array | null, fix: Fix): boolean {
  return content !== null && (editorOf(fix)?.isIn(content) ?? true);
}

/** The file that a fix writes. For a set-up command, the folder to run it in. */
export function targetPathOf(fix: Fix, home: string): string {
  if (isGuard(fix)) return guardPath(home, fix.id);
  return (
    fix.edit?.path ?? (fix.scope.kind === "project" ? fix.scope.root : (fix.criterion.witnesses[0]?.project ?? "."))
  );
}

/** Whether an applied fix is no longer in its file. A checkout can change that at any time, so it is never stored. */
export function hasGoneMissing(fix: StoredFix, home: string): boolean {
  if (fix.state !== "applied" || setupOf(fix) !== null) return false;
  const path = targetPathOf(fix, home);
  return obstacleAt(path) !== null || !isIn(readSmallFile(path), fix);
}

/** The write by which a fix last went into its file, or null if it never did. */
export function findLandingWrite({ journal }: Store, { id }: StoredFix): Write | null {
  const last = journal.lastFor(id);
  const writes = last ? journal.writesTo(last.path) : [];
  return writes.findLast(({ decision }) => decision.subject === id && decision.event === "applied") ?? last;
}

/** Whether a fix that was undone is in its file all the same, as after a switch to another branch. */
export function isLeftBehind(store: Store, fix: StoredFix): boolean {
  const editor = editorOf(fix);
  const landing = editor && fix.state !== "applied" ? findLandingWrite(store, fix) : null;
  if (!editor || !landing) return false;
  const content = readIfReadable(landing.path);
  if (content === null || !editor.isIn(content)) return false;
  // A block has our markers. Any other change is ours only if it stands just as we made it, and lines that are gone
  // leave nothing to tell that by.
  const isOurs =
    editor.action === "insert" ||
    hashBytes(content) === landing.decision.file?.after ||
    ((editor.action === "replace" || landing.site !== undefined) && editor.revert(content, landing.site) !== null);
  if (!isOurs) return false;
  return !store.fixes.list().some((other) => other.state === "applied" && standsInFor(other, fix));
}

/** Whether the text that looks like `fix` belongs to `other`. Notes on one failure have the same markers. */
function standsInFor(other: StoredFix, fix: StoredFix): boolean {
  const [theirs, ours] = [editorOf(other), editorOf(fix)];
  if (!theirs || !ours || resolveLinks(theirs.path) !== resolveLinks(ours.path)) return false;
  if (isSameFix(other, fix)) return true;
  if (!editsInstructions(other) || !editsInstructions(fix) || ours.action !== "insert") return false;
  return other.edit.lines[0] === fix.edit.lines[0] && rewordingOf(fix.advice, fix.edit) !== null;
}
