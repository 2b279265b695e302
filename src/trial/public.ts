export type { Effect } from "../model/evidence.js";
export type { ArmOutcome, Trial, TrialPair, TrialTask } from "../model/trial.js";
export type { Trials } from "./trials.js";
