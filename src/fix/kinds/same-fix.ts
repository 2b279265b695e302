import { type Fix, isInScope, type Scope } from "../../core/model/fix.js";
import { kindOf } from "./list.js";

/**
 * The one definition of "the same fix": two fixes of one kind that say or do the same to some of the same sessions.
 * Ids cannot tell, since an id also hashes the criterion, which grows with each failure, the author and the file.
 */
export function isSameFix(one: Fix, other: Fix): boolean {
  return one.kind === other.kind && scopesOverlap(one.scope, other.scope) && kindOf(one).isSame(one, other);
}

export function scopesOverlap(one: Scope, other: Scope): boolean {
  return one.kind === "machine" || other.kind === "machine" || isInScope(one, other.root) || isInScope(other, one.root);
}
