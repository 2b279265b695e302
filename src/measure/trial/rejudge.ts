import { sum } from "../../core/model/collections.js";
import type { ArmOutcome, Trial } from "../../core/model/trial.js";
import type { Store } from "../../platform/store/store.js";
import { isCompleted } from "../runs/paired.js";
import { judgeTrial } from "./judge.js";
import type { Candidate } from "./task.js";

/** A stored trial, without the credit that an earlier release gave to runs which only seemed to do the job. */
export function rejudged(store: Store, trial: Trial, candidates: readonly Candidate[]): Trial {
  const pairs = trial.pairs.map((pair) => {
    const task = candidates.find(({ about }) => about.id === pair.task);
    const checked = (outcome: ArmOutcome): ArmOutcome => {
      const run = outcome.didJob ? store.runs.find(outcome.run) : null;
      const wasIdle = task && run && isCompleted(run) && !task.didJob(run.result);
      return wasIdle ? { ...outcome, didJob: false, passed: false } : outcome;
    };
    return { ...pair, control: checked(pair.control), treated: checked(pair.treated) };
  });
  const changed = { ...trial, pairs };
  return jobsDoneIn(changed) === jobsDoneIn(trial) ? trial : { ...changed, ...judgeTrial(changed) };
}

export function jobsDoneIn({ pairs }: Trial): number {
  return sum(pairs, ({ control, treated }) => Number(control.didJob) + Number(treated.didJob));
}
