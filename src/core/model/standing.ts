import { setupOf } from "./change.js";
import { type Evidence, isExperiment, isRedToGreen } from "./evidence.js";
import type { Fix, StoredFix } from "./fix.js";

/** The evidence that speaks for a fix now. A stored fix's `verdict` and `effect` are the verdicts of these two. */
export interface Standing {
  /** The newest `advice`, `backtest` or `replay`. */
  readonly proof: Evidence | undefined;
  /** The newest trial or field trial that was decided. */
  readonly experiment: Evidence | undefined;
}

/** `evidence` is oldest first. */
export function standingOf(
  fix: Fix & Partial<Pick<StoredFix, "state" | "changedAt">>,
  evidence: readonly Evidence[],
): Standing {
  // Once a set-up command is approved, only a later replay of the project as it is can say whether it was run.
  const approvedAt = fix.state === "applied" && setupOf(fix) !== null ? fix.changedAt : undefined;
  const isOutdated = (proof: Evidence): boolean =>
    approvedAt !== undefined && (isRedToGreen(proof) || proof.measuredAt < approvedAt);

  // An inconclusive trial leaves an earlier gain standing, unless it showed overfitting or corrects that result.
  const withdrawnBefore = evidence.findLastIndex(
    ({ method, figures }) => method === "trial" && (figures.overfit === 1 || figures.corrects === 1),
  );
  const isDecided = ({ method, verdict }: Evidence, at: number): boolean =>
    verdict !== "inconclusive" && !(verdict === "helped" && method === "trial" && at < withdrawnBefore);

  return {
    proof: evidence.findLast((each) => !isExperiment(each) && !isOutdated(each)),
    experiment: evidence.findLast((each, at) => isExperiment(each) && isDecided(each, at)),
  };
}
