import type { Correction } from "../../core/model/correction.js";
import type { Criterion } from "../../core/model/criterion.js";
import type { Fix } from "../../core/model/fix.js";
import { hashValue } from "../../core/model/hash.js";
import { singleSpaced } from "../../core/model/text.js";

type AdviceGiven = Pick<Fix, "source" | "advice" | "correction"> & { readonly criterion: Pick<Criterion, "signature"> };

/**
 * Whatever their kinds. Advice that Flywheel worded is compared by what it was derived from, so that it stays the same
 * when a release rewords it. A writer's or a person's is compared by its words, without case or spacing.
 */
export function givesSameAdvice(one: AdviceGiven, other: AdviceGiven): boolean {
  if (singleSpaced(one.advice).toLowerCase() === singleSpaced(other.advice).toLowerCase()) return true;
  if (one.source !== other.source) return false;
  if (one.source === "stock") return one.criterion.signature.cause === other.criterion.signature.cause;
  return one.source === "recoveries" && isSameCorrection(one.correction, other.correction);
}

/** The other fields say where a correction was seen, and change as failures arrive. */
export function isSameCorrection(one: Correction | null, other: Correction | null): boolean {
  return !!one && !!other && hashValue([one.command, one.change]) === hashValue([other.command, other.change]);
}
