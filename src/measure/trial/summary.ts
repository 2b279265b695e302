import { distinct, sum } from "../../core/model/collections.js";
import { count } from "../../core/model/text.js";
import type { ArmOutcome, Trial } from "../../core/model/trial.js";
import { doubtIn } from "./judge.js";

export interface ArmTotals {
  readonly passed: number;
  readonly metFailure: number;
  readonly didJob: number;
  readonly detourCalls: number;
}

export function totalsOf({ pairs }: Trial, arm: "control" | "treated"): ArmTotals {
  const total = (amountOf: (outcome: ArmOutcome) => number | boolean): number =>
    sum(pairs, (pair) => Number(amountOf(pair[arm])));
  return {
    passed: total(({ passed }) => passed),
    metFailure: total(({ metFailure }) => metFailure),
    didJob: total(({ didJob }) => didJob),
    detourCalls: total(({ detour }) => detour.calls),
  };
}

/** In how many runs of either arm the job was done. */
export function jobsDoneIn(trial: Trial): number {
  return totalsOf(trial, "control").didJob + totalsOf(trial, "treated").didJob;
}

/** How many distinct tasks were tried, and how many of those were held out in all their pairs. */
export function tasksTried({ pairs }: Trial): { tasks: number; heldOut: number } {
  const tasks = distinct(pairs.map(({ task }) => task)).length;
  return { tasks, heldOut: tasks - distinct(pairs.flatMap(({ task, heldOut }) => (heldOut ? [] : task))).length };
}

/** Such as "+50 points (95% interval +4 to +81)". */
export function describeChange({ delta, interval: [low, high], alpha }: Trial): string {
  const points = (share: number): string => {
    // A bound just past 0 is what decides a trial, so it is never rounded to 0.
    const size = Math.abs(share * 100);
    return `${share < 0 ? "-" : share > 0 ? "+" : ""}${size < 1 ? Number(size.toPrecision(1)) : Math.round(size)}`;
  };
  return `${points(delta)} points (${Number((100 * (1 - alpha)).toFixed(2))}% interval ${points(low)} to ${points(high)})`;
}

/** The result, in a sentence or two. */
export function describeResult(trial: Trial): string {
  const [control, treated] = [totalsOf(trial, "control"), totalsOf(trial, "treated")];
  const { tasks, heldOut } = tasksTried(trial);
  const found =
    trial.measure === "pass"
      ? `${trial.agent.driver} passed ${control.passed} without the fix and ${treated.passed} with it: `
      : `${trial.agent.driver} lost ${count(control.detourCalls, "call")} without the guard and ${treated.detourCalls} with it. The shorter detour: `;
  const caveat = trial.overfit
    ? " It is overfit: the held-out tasks contradict the gain."
    : trial.powered
      ? ""
      : " That speaks only of the tasks tried.";
  const doubt = doubtIn(trial) > 0 ? ` It may also have lost ${count(doubtIn(trial), "void pair")}.` : "";
  const pairs = `${count(trial.pairs.length, "pair")} of runs on ${count(tasks, "task")}, ${heldOut} held out`;
  return `In ${pairs}, ${found}${describeChange(trial)}.${doubt}${caveat}`;
}
