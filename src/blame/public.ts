export type { Runs } from "./runs.js";
