export type { Effect } from "../model/evidence.js";
export type { ArmOutcome, Trial, TrialPair, TrialTask, VoidPair } from "../model/trial.js";
export type { TrialOptions } from "./options.js";
export type { TrialPlan } from "./plan.js";
export type { RunTrialOptions, TrialReport } from "./run.js";
export type { Trials } from "./trials.js";
