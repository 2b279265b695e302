import type { Detour } from "./call.js";
import type { Estimate } from "./evidence.js";
import type { FixKind } from "./fix.js";
import type { AgentChoice, BudgetLimit } from "./run.js";

/** What the treated arm gets: the fix, a note of its length that says nothing, or nothing at all (an A/A run). */
export type Treatment = "fix" | "placebo" | "nothing";

/** A `pass` is a job done without the failure. Guards are judged on the `detour`: the shorter one wins its pair. */
export type TrialMeasure = "pass" | "detour";

/**
 * Where a task's files come from. `recorded`: the commit that the client or our hook noted. `nearest`: the last commit
 * before the prompt, else the first after it. `today`: a repository with no commit. `none`: a simulation needs no files.
 */
export type Basis = "recorded" | "nearest" | "today" | "suite" | "none";

export interface TrialTask {
  readonly id: string;
  /** Redacted and shortened. */
  readonly prompt: string;
  /** These three are null for a suite's task. */
  readonly episode: string | null;
  readonly session: string | null;
  readonly project: string | null;
  readonly basis: Basis;
  readonly commit: string | null;
  /** The recorded session is resumed just before its mistake. */
  readonly resumed: boolean;
  /** The fix was made without sight of it. */
  readonly heldOut: boolean;
}

export interface LeftOut {
  /** An episode's id, or a suite's task. */
  readonly id: string;
  readonly reason: string;
}

/** How one run went. */
export interface ArmOutcome {
  readonly run: string;
  readonly passed: boolean;
  readonly metFailure: boolean;
  readonly didJob: boolean;
  /** What the cluster's failures cost in it, stopped calls included. */
  readonly detour: Detour;
}

export interface TrialPair {
  readonly task: string;
  readonly heldOut: boolean;
  readonly control: ArmOutcome;
  readonly treated: ArmOutcome;
}

/** A pair that was run and does not count. */
export interface VoidPair {
  readonly task: string;
  readonly reason: string;
  /** 1 if it may have been left out because the fix was losing it, -1 if its control alone was lost, else 0. */
  readonly doubt: -1 | 0 | 1;
}

/**
 * Why a trial last stopped. `decided`: it has a verdict, or is overfit. `plan`: it ran its repeats. `void_pairs`: several
 * in a row did not count. `job_not_done`: neither arm does the job.
 */
export type TrialStop = "decided" | "plan" | "void_pairs" | "job_not_done" | BudgetLimit;

/**
 * One fix on one agent. Running it again adds pairs to it, and never starts it afresh. Its estimate, `powered` and
 * `overfit` are what `judgePairs` makes of its pairs, but `helped` must also outweigh the doubt of `voidPairs`.
 */
export interface Trial extends Estimate {
  readonly id: string;
  readonly cluster: string;
  /** Null for an A/A run. */
  readonly fix: string | null;
  readonly kind: FixKind | null;
  readonly treatment: Treatment;
  readonly measure: TrialMeasure;
  readonly agent: AgentChoice;
  /** The agent was a simulation. The result says nothing about a real one, and is never evidence. */
  readonly simulated: boolean;
  /** The suite's name, or null if the tasks came from episodes. */
  readonly suite: string | null;
  /** Its place among the cluster's trials of a fix on a real agent, from 1. Null for any other trial. */
  readonly attempt: number | null;
  /** The chance that its interval is ever wrong. It is smaller for each further attempt. */
  readonly alpha: number;
  readonly powered: boolean;
  readonly overfit: boolean;
  /** Those that were made ready to run. */
  readonly tasks: readonly TrialTask[];
  /** In the order planned. */
  readonly pairs: readonly TrialPair[];
  readonly voidPairs: readonly VoidPair[];
  /** Null while it runs, or if its process was killed. */
  readonly stop: TrialStop | null;
  /** ISO dates. */
  readonly startedAt: string;
  readonly updatedAt: string;
}
