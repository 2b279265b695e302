export type { Trials } from "./trials.js";
