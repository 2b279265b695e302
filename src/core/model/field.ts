import type { Detour } from "./call.js";

export type Arm = "control" | "treated";

export interface FieldForecast {
  /** The sessions in scope that it is worked out from, and how many of them met the failure. */
  readonly sessions: number;
  readonly affected: number;
  readonly sessionsPerWeek: number;
  /** The median wait for `helped` if the fix works on nine failures in ten, and one in two. Null if out of reach. */
  readonly ifItWorks: FieldWait | null;
  readonly ifItHalves: FieldWait | null;
}

export interface FieldWait {
  readonly sessions: number;
  /** Null if there has been no session lately. */
  readonly weeks: number | null;
}

/** Fixed before the first session is enrolled. */
export interface FieldDesign {
  readonly agents: readonly string[];
  /** A note is judged on whether a session met the failure, and a guard on the calls of its detours. */
  readonly outcome: "recurrence" | "detour";
  /** The most that one session counts for: 1, or so many calls. */
  readonly ceiling: number;
  readonly alpha: number;
  readonly forecast: FieldForecast;
  /** The applied fixes that are taken out for the length of the trial. */
  readonly takenOut: readonly string[];
}

export interface FieldEnding {
  readonly reason: "decided" | "deadline" | "stopped";
  readonly at: number;
}

export interface StoredFieldTrial {
  readonly id: string;
  readonly fix: string;
  readonly design: FieldDesign;
  readonly seed: string;
  readonly startedAt: number;
  readonly deadline: number;
  readonly ending: FieldEnding | null;
  /** What became of the fixes that were taken out. Null until that is settled. */
  readonly notices: readonly string[] | null;
}

/** A session, with its forks. */
export interface Enrolment {
  readonly place: number;
  readonly arm: Arm;
  readonly agent: string;
  readonly sessions: readonly string[];
  /** `absent`: it left no transcript, or one in which the model never answered. */
  readonly state: "open" | "counted" | "absent";
  /** Fixed when it is counted. */
  readonly failures: number;
  readonly detour: Detour;
}
