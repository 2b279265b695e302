import type { Evidence, TrialResult } from "../../core/model/evidence.js";
import type { Fix } from "../../core/model/fix.js";
import type { Context } from "../../platform/context.js";
import { recordEvidence } from "../proofs/measure.js";

/** Stores the result of a trial or a learning run once, however often the command is repeated. A correction is new. */
export function recordTrialResult(context: Context, fix: Fix, result: TrialResult): Evidence {
  const known = context.store.fixes.evidence(fix.id).findLast((stored) => coversSamePairs(stored, result));
  return known && !result.figures.corrects ? known : recordEvidence(context, fix, result);
}

function coversSamePairs(stored: Evidence, { experiment, figures }: TrialResult): boolean {
  if (stored.method !== "trial" || stored.figures.pairs !== figures.pairs) return false;
  if (stored.experiment !== undefined) return stored.experiment === experiment;
  // Without an id, the estimate tells trials apart: each attempt on a cluster has an interval of its own width.
  return ["delta", "low", "high"].every((name) => stored.figures[name] === figures[name]);
}
