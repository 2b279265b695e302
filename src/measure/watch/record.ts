import type { Detour } from "../../core/model/call.js";
import type { Evidence } from "../../core/model/evidence.js";
import type { FixKind, Scope } from "../../core/model/fix.js";
import type { Period } from "../../core/model/periods.js";

/** In how many sessions the failure occurred. */
export interface Recurrence {
  readonly sessions: number;
  readonly affected: number;
  /** Null with no sessions. */
  readonly rate: number | null;
  /** At 95%. */
  readonly interval: readonly [low: number, high: number];
}

export interface WatchedSpan extends Recurrence {
  /** The mean over all the sessions, affected or not. Null with none. */
  readonly detourPerSession: Detour | null;
}

/** One of the user's calendar days, or seven. The landing cuts its own in two, so none holds sessions from both sides. */
export interface WatchPoint extends Recurrence {
  /** 0 begins at the landing, and -1 ends there. */
  readonly offset: number;
  /** An ISO date. */
  readonly start: string;
}

/** After less before, so a gain is below 0. */
export interface ObservedChange {
  /** A guard fires once the agent has erred, so it is judged on the detour's calls per session. */
  readonly of: "recurrence" | "detour_calls";
  readonly delta: number;
  readonly interval: readonly [low: number, high: number];
}

/** `unchanged` rules out a fall by half. `too_little_data` rules out nothing. `not_in_force`: see `standing`. */
export type WatchFinding = "fell" | "rose" | "unchanged" | "too_little_data" | "not_in_force";

/** Something that a person may want to do about a fix. Nothing is done unasked. */
export interface Offer {
  readonly fix: string;
  readonly action: "guard" | "rework" | "retire";
  /** `harmed` and `no_effect` are an experiment's verdicts. `no_fall` is only an observation. */
  readonly reason: "ignored" | "returned" | "harmed" | "no_effect" | "no_fall" | "witness_green";
  /** The reason, in a sentence. */
  readonly detail: string;
  /** What to type after `flywheel`. */
  readonly command: string;
}

/** Whether the recorded commands still fail without the fix. */
export interface Recheck {
  /** An ISO date. */
  readonly at: string;
  /** `other`: none fails as it did, but one fails in another way. */
  readonly result: "green" | "red" | "other" | "not_replayable" | "could_not_run";
  readonly detail: string;
}

/** What has become of an applied fix. */
export interface WatchedFix {
  readonly fix: string;
  readonly kind: FixKind;
  readonly advice: string;
  readonly scope: Scope;
  readonly cluster: string;
  readonly title: string;
  /** An ISO date. */
  readonly landedAt: string;
  /**
   * `missing`: it is no longer in its file. `awaiting_setup`: no replay has shown that its command was run.
   * `out_of_reach`: no client that met the failure loads it, or runs the hook that it needs.
   */
  readonly standing: "in_force" | "missing" | "awaiting_setup" | "out_of_reach";
  /** Why it does not get to some or all of the sessions that it was made for, a sentence or more each. */
  readonly obstacles: readonly string[];
  /** Before and after differ in more than the fix, so this is never evidence that it helped. */
  readonly observational: true;
  readonly before: WatchedSpan;
  readonly after: WatchedSpan;
  /** Sessions on neither side: later ones that lacked the fix, and earlier ones that already had it. */
  readonly leftOut: number;
  /** Later sessions that never did the job in which the failure happens. No session of that kind counts on either side. */
  readonly withoutChance: number;
  /** Null until each side has five sessions. */
  readonly change: ObservedChange | null;
  readonly finding: WatchFinding;
  readonly period: Period;
  /** Oldest first and without gaps, at most 26 periods on each side. */
  readonly series: readonly WatchPoint[];
  /** The sessions afterwards in which the failure happened and no guard stopped it. */
  readonly returned: number;
  /** The latest trial or field trial that reached a verdict. */
  readonly experiment: Pick<Evidence, "id" | "method" | "verdict" | "detail" | "measuredAt"> | null;
  /** The latest that ran. */
  readonly recheck: Recheck | null;
  /** What it adds to the context of each session, estimated. */
  readonly tokensPerSession: number;
  readonly offers: readonly Offer[];
}
