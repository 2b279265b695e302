export type TrialVerdict = "helped" | "harmed" | "no_effect" | "inconclusive";

/** What a decided trial or field trial found. */
export type Effect = Exclude<TrialVerdict, "inconclusive">;

/** A `trial` and a `field` trial measure what the agent does. The others show that a fix is true, and use no agent. */
export type Method = "advice" | "backtest" | "replay" | "trial" | "field";

export type Verdict =
  /** The proof holds. */
  | "confirmed"
  /** The advised form failed too, or the guard would stop calls that worked. */
  | "refuted"
  /** With the fix the witness is still red, or it is green without being cured: a post-condition fails. */
  | "not_fixed"
  /** Runs that were alike in every way ended differently. */
  | "flaky"
  /** The witness of an environment fix passes without it. */
  | "already_green"
  /** The fix cures the witness, and turns a green check red. */
  | "regressed"
  /** The failure happens in another way. For `advice`, also that it no longer happens. */
  | "not_reproduced"
  /** The failure has no command that could be run again. */
  | "not_replayable"
  /** No sandbox, no such directory here, the time limit, or a denial by the sandbox. It says nothing about the fix. */
  | "could_not_run"
  /** Of a trial or a field trial, whose figures hold `delta`, `low` and `high`. A gain is above 0. */
  | TrialVerdict;

export function isExperiment({ method }: Pick<Measurement, "method">): boolean {
  return method === "trial" || method === "field";
}

/** The newest `advice`, `backtest` or `replay`. `evidence` is oldest first. */
export function latestProof(evidence: readonly Evidence[]): Evidence | undefined {
  return evidence.findLast((each) => !isExperiment(each));
}

/** The newest trial or field trial that was decided. Only an overfit or corrected trial takes an earlier gain back. */
export function latestEffect(evidence: readonly Evidence[]): Evidence | undefined {
  const takenBackAt = evidence.findLastIndex(({ figures }) => figures.overfit === 1 || figures.corrects === 1);
  return evidence.findLast(
    (each, at) =>
      isExperiment(each) &&
      each.verdict !== "inconclusive" &&
      !(each.verdict === "helped" && each.method === "trial" && at < takenBackAt),
  );
}

const AGAINST: readonly Verdict[] = ["refuted", "not_fixed", "already_green", "regressed", "not_reproduced", "harmed"];

/** Whether the verdict says that the fix is wrong or not needed, rather than that nothing could be shown. */
export function speaksAgainst(verdict: Verdict | null): boolean {
  return verdict !== null && AGAINST.includes(verdict);
}

/** One command that was run in the sandbox. */
export interface ReplayRun {
  /**
   * `advice` runs the `failed` and the `advised` form. `replay` runs the `setup`, the witness `without` and `with` the
   * fix, the witness with a `tripwire` in one of its files, and each `check`.
   */
  readonly form: "failed" | "advised" | "setup" | "without" | "with" | "tripwire" | "check";
  readonly command: string;
  readonly exitCode: number | null;
  /** Redacted and shortened. */
  readonly output: string;
}

export interface Measurement {
  readonly method: Method;
  readonly verdict: Verdict;
  /** The verdict's reason, in a sentence. */
  readonly detail: string;
  readonly figures: Readonly<Record<string, number>>;
  readonly runs: readonly ReplayRun[];
}

/** One measurement of one exact fix. */
export interface Evidence extends Measurement {
  readonly id: string;
  readonly fix: string;
  readonly measuredAt: string;
}
