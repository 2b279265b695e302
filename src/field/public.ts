export type { FieldTrials } from "./field-trials.js";
