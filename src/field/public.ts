export type { FieldForecast, FieldWait } from "../model/field.js";
export type { FieldOptions, FieldPlan } from "./design.js";
export type { FieldTrials } from "./field-trials.js";
export type { FieldArm, FieldTrial } from "./record.js";
export type { FieldStartOptions } from "./start.js";
