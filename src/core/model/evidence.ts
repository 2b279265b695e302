export type TrialVerdict = "helped" | "harmed" | "no_effect" | "inconclusive";

/** What a decided trial or field trial found. */
export type Effect = Exclude<TrialVerdict, "inconclusive">;

/** What a sequential test says of a fix. */
export interface Estimate {
  readonly verdict: TrialVerdict;
  /** The average difference that the fix made. A gain is above 0. */
  readonly delta: number;
  readonly interval: readonly [low: number, high: number];
}

export type Method = Measurement["method"];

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
  /** Of a trial or a field trial. */
  | TrialVerdict;

export function isExperiment<Each extends { readonly method: Method }>(
  each: Each,
): each is Each & Pick<Experiment, "method"> {
  return each.method === "trial" || each.method === "field";
}

/** Whether it is a replay in which the witness was red without the fix and green with it, whatever the verdict. */
export function isRedToGreen({ method, figures }: Measurement): boolean {
  return method === "replay" && "red" in figures;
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
   * fix, the witness with one of its files broken on purpose (`tripwire`), and each `check`.
   */
  readonly form: "failed" | "advised" | "setup" | "without" | "with" | "tripwire" | "check";
  readonly command: string;
  readonly exitCode: number | null;
  /** Redacted and shortened. */
  readonly output: string;
}

interface Measured<Name extends string, Figures> {
  readonly method: Name;
  readonly verdict: Verdict;
  /** The verdict's reason, in a sentence. It is for people, and may be reworded freely. */
  readonly detail: string;
  readonly figures: Readonly<Figures & Record<string, number>>;
  readonly runs: readonly ReplayRun[];
}

export type AdviceProof = Measured<"advice", { witnesses: number; runs: number }>;

export type BacktestProof = Measured<
  "backtest",
  { checked: number; failures: number; caught: number; workingStopped: number; otherStopped: number }
>;

/** How often the witness was red without the fix and green with it, and how the other checks fared if they were run. */
export type RedToGreen = { red: number; green: number; checksHeld?: number; checksUnusable?: number };

export type ReplayProof = Measured<"replay", { runs: number } | ({ runs: number } & RedToGreen)>;

/** An `Estimate`, with the ends of its interval as `low` and `high`. */
type EstimateFigures = { delta: number; low: number; high: number };

/** `overfit` and `corrects` are flags, set by 1. A correction replaces what its trial said of the same pairs. */
export interface TrialResult
  extends Measured<"trial", EstimateFigures & { pairs: number; tasks: number; overfit?: number; corrects?: number }> {
  /** The id of the trial or the learning run. The first release did not store it. */
  readonly experiment?: string;
}

/** `ceiling` is there if the outcome is the calls of a detour, and not whether a session met the failure. */
export type FieldResult = Measured<"field", EstimateFigures & { ceiling?: number }>;

/** Shows that a fix is true. It uses no agent. */
export type Proof = AdviceProof | BacktestProof | ReplayProof;

/** Measures what an agent does with and without a fix. */
export type Experiment = TrialResult | FieldResult;

export type Measurement = Proof | Experiment;

/** One measurement of one exact fix. */
export type Evidence = Measurement & { readonly id: string; readonly fix: string; readonly measuredAt: string };
