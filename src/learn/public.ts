export type { CurvePoint, LearningRun, Lesson, Study } from "../model/learning.js";
export type { Learning } from "./learning.js";
export type { LearningReport, LearnOptions } from "./options.js";
