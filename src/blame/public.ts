export type { Finding } from "../model/finding.js";
export type { BlameOptions, BlameReport } from "./blame.js";
export type { RunDetail, RunEpisode, RunFilter } from "./episodes.js";
export type { Runs } from "./runs.js";
