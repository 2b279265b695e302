export type { CurvePoint, LearningReport, LearningRun, Lesson, Study } from "../model/learning.js";
export type { Learning } from "./learning.js";
export type { LearnOptions } from "./options.js";
