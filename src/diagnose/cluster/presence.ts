import { type Fix, type StoredFix, setupOf } from "../../core/model/fix.js";
import { blockNow, findBlock, wordingOf } from "../../core/text-edit/edit.js";
import { linesOf } from "../../core/text-edit/lines.js";
import { findText } from "../../core/text-edit/replacement.js";
import { isReverted } from "../../core/text-edit/site.js";
import { guardPath } from "../../platform/home/guards.js";
import { obstacleAt, readSmallFile } from "../../platform/system/files.js";

/** Whether a file holds a fix, whatever else has changed in it. */
export function isIn(content: Uint8Array | null, fix: Fix): boolean {
  if (content === null) return false;
  if (fix.kind === "note") {
    const lines = linesOf(content);
    const block = blockNow(lines, fix.edit);
    return block ? wordingOf(block) !== "" : findBlock(lines, fix.edit) >= 0;
  }
  if (fix.kind !== "environment" || !fix.edit?.find) return true;
  return !isReverted(content, fix.edit) && (fix.edit.replace === "" || findText(content, fix.edit.replace).length > 0);
}

export function targetPathOf(fix: Fix, home: string): string {
  if (fix.kind === "guard") return guardPath(home, fix.id);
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
