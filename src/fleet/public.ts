export type { Fleet } from "./fleet.js";
export type { WorkerEvent, WorkerOptions, WorkerReport } from "./options.js";
