import type { StoredFix } from "../../core/model/fix.js";
import { hashBytes } from "../../core/model/hash.js";
import { revertReplacement } from "../../core/text-edit/site.js";
import { isIn } from "../../diagnose/cluster/presence.js";
import type { Store } from "../../platform/store/store.js";
import { readIfReadable, resolveLinks } from "../../platform/system/files.js";
import { rewordingOf } from "../../platform/system/reworded.js";
import { isSameFix } from "../kinds/same-fix.js";
import type { Write } from "./journalled-write.js";

/** The write by which a fix last went into its file, or null if it never did. */
export function landingOf({ journal }: Store, { id }: StoredFix): Write | null {
  const last = journal.lastFor(id);
  const writes = last ? journal.writesTo(last.path) : [];
  return writes.findLast(({ decision }) => decision.subject === id && decision.event === "applied") ?? last;
}

/** Whether a fix that was undone is in its file all the same, as after a switch to another branch. */
export function isLeftBehind(store: Store, fix: StoredFix): boolean {
  const landing = fix.state === "applied" || fix.kind === "guard" ? null : landingOf(store, fix);
  if (landing === null) return false;
  const content = readIfReadable(landing.path);
  if (content === null || !isIn(content, fix)) return false;
  // A note has its markers. Any other change is ours only if it stands just as we made it.
  const isAsWritten =
    hashBytes(content) === landing.decision.file?.after ||
    (fix.kind === "environment" && fix.edit && landing.site && revertReplacement(content, fix.edit, landing.site));
  if (fix.kind !== "note" && !isAsWritten) return false;
  return !store.fixes.list().some((other) => other.state === "applied" && standsInFor(other, fix));
}

/** Whether what looks like the fix is this other one. Notes on one failure have the same markers. */
function standsInFor(other: StoredFix, fix: StoredFix): boolean {
  if (other.kind === "guard" || fix.kind === "guard" || !other.edit || !fix.edit) return false;
  if (resolveLinks(other.edit.path) !== resolveLinks(fix.edit.path)) return false;
  const hasItsMarkers = other.kind === "note" && fix.kind === "note" && other.edit.lines[0] === fix.edit.lines[0];
  return isSameFix(other, fix) || (hasItsMarkers && rewordingOf(fix.advice, fix.edit) !== null);
}
