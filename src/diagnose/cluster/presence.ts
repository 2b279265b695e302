import { editorOf, isGuard, setupOf } from "../../core/model/change.js";
import type { Fix, StoredFix } from "../../core/model/fix.js";
import { guardPath } from "../../platform/home/guards.js";
import { obstacleAt, readSmallFile } from "../../platform/system/files.js";

/** Whether a file holds a fix, whatever else has changed in it. */
export function isIn(content: Uint8Array | null, fix: Fix): boolean {
  return content !== null && (editorOf(fix)?.isIn(content) ?? true);
}

export function targetPathOf(fix: Fix, home: string): string {
  if (isGuard(fix)) return guardPath(home, fix.id);
  return (
    fix.edit?.path ?? (fix.scope.kind === "project" ? fix.scope.root : (fix.criterion.witnesses[0]?.project ?? "."))
  );
}

/** A checkout or a reset can take a fix away, and another can bring it back, so this is never stored. */
export function hasGoneMissing(fix: StoredFix, home: string): boolean {
  if (fix.state !== "applied" || setupOf(fix) !== null) return false;
  const path = targetPathOf(fix, home);
  return obstacleAt(path) !== null || !isIn(readSmallFile(path), fix);
}
