export type Method = "advice" | "backtest";

export type Verdict =
  /** The proof holds. */
  | "confirmed"
  /** The advised form failed too, or the guard would stop calls that worked. */
  | "refuted"
  /** The failure no longer happens, or happens in another way. */
  | "not_reproduced"
  /** The failure has no command that could be run again. */
  | "not_replayable"
  /** No sandbox, no such directory here, the time limit, or a denial by the sandbox. It says nothing about the fix. */
  | "could_not_run";

/** One command that was run in the sandbox. */
export interface ReplayRun {
  readonly form: "failed" | "advised";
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
