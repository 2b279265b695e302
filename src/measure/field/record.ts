import { type Detour, detourBy, totalDetour } from "../../core/model/call.js";
import type { Arm, Enrolment, FieldDesign, FieldEnding, StoredFieldTrial } from "../../core/model/field.js";
import type { FixKind, StoredFix } from "../../core/model/fix.js";
import { count } from "../../core/model/text.js";
import { type SessionsJudgement, SessionTest } from "../../core/stats/sessions.js";
import type { Store } from "../../platform/store/store.js";

export interface FieldArm {
  /** The sessions that have been counted, those of them that met the failure, and what it cost them in all. */
  readonly sessions: number;
  readonly affected: number;
  readonly detour: Detour;
}

export interface FieldTrial extends FieldDesign, SessionsJudgement {
  readonly id: string;
  readonly fix: string;
  readonly kind: FixKind;
  readonly cluster: string;
  readonly advice: string;
  /** How it ended, if it has. */
  readonly state: "running" | FieldEnding["reason"];
  /** ISO dates. */
  readonly startedAt: string;
  readonly deadline: string;
  readonly endedAt: string | null;
  readonly control: FieldArm;
  readonly treated: FieldArm;
  /** Enrolled and not counted: still at work, or enrolled after one that is. */
  readonly waiting: number;
  /** Enrolled, and ended with no transcript. */
  readonly absent: number;
  /** The controls' average detour less that of the treated. Null until both arms have a session. */
  readonly savedPerSession: Detour | null;
  /** What became of the fixes that were taken out. */
  readonly notices: readonly string[];
}

/** Newest first, as of the last harvest. */
export function listFieldTrials(store: Store): FieldTrial[] {
  return store.field.list().map((trial) => readFieldTrial(store, trial));
}

export function readFieldTrial(store: Store, trial: StoredFieldTrial): FieldTrial {
  const { id, fix, design, ending } = trial;
  const { kind, cluster, advice } = store.fixes.find(fix) as StoredFix;
  const enrolments = store.field.enrolments(id);
  const inState = (state: Enrolment["state"]): Enrolment[] => enrolments.filter((each) => each.state === state);
  const counted = inState("counted");
  const [control, treated] = [armOf("control", counted), armOf("treated", counted)];
  const dateOf = (time: number): string => new Date(time).toISOString();
  return {
    id,
    fix,
    kind,
    cluster,
    advice,
    state: ending?.reason ?? "running",
    startedAt: dateOf(trial.startedAt),
    deadline: dateOf(trial.deadline),
    endedAt: ending && dateOf(ending.at),
    ...judge(design, counted),
    control,
    treated,
    waiting: inState("open").length,
    absent: inState("absent").length,
    savedPerSession: savedBetween(control, treated),
    ...design,
    notices: trial.notices ?? [],
  };
}

/** A session's outcome, scaled from 0 to 1. */
export function lossOf(
  { outcome, ceiling }: Pick<FieldDesign, "outcome" | "ceiling">,
  failures: number,
  calls: number,
): number {
  return Math.min(outcome === "recurrence" ? failures : calls, ceiling) / ceiling;
}

function judge(
  design: FieldDesign,
  counted: readonly Enrolment[],
): Pick<FieldTrial, "verdict" | "delta" | "interval" | "smallestEffect"> {
  const { alpha, ceiling } = design;
  const test = new SessionTest(alpha);
  for (const { arm, failures, detour } of counted) test.add(arm, lossOf(design, failures, detour.calls));
  const { verdict, delta, interval, smallestEffect } = test.judge();
  return {
    verdict,
    delta: delta * ceiling,
    interval: [interval[0] * ceiling, interval[1] * ceiling],
    smallestEffect: smallestEffect * ceiling,
  };
}

function armOf(arm: Arm, counted: readonly Enrolment[]): FieldArm {
  const own = counted.filter((each) => each.arm === arm);
  return {
    sessions: own.length,
    affected: own.filter(({ failures }) => failures > 0).length,
    detour: totalDetour(own),
  };
}

function savedBetween(control: FieldArm, treated: FieldArm): Detour | null {
  if (control.sessions === 0 || treated.sessions === 0) return null;
  return detourBy((part) => control.detour[part] / control.sessions - treated.detour[part] / treated.sessions);
}

/** What the two arms did, in a sentence. */
export function describeArms({ outcome, control, treated }: FieldTrial): string {
  if (outcome === "recurrence") {
    const share = ({ affected, sessions }: FieldArm): string => `${affected} of ${count(sessions, "session")}`;
    return `The failure recurred in ${share(control)} without the note, and in ${share(treated)} with it.`;
  }
  const cost = ({ detour, sessions }: FieldArm): string =>
    `${count(detour.calls, "call")} in ${count(sessions, "session")}`;
  return `Detours took ${cost(control)} without the guard, and ${cost(treated)} with it.`;
}
