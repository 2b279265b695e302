export type { Tick, TickStep } from "../store/last-tick.js";
export type { ScheduleChange, ScheduleOptions } from "./install.js";
export type { InstalledJob } from "./installed.js";
export type { Schedule } from "./schedule.js";
export type { SchedulerName } from "./scheduler.js";
export type { ScheduleProblem, ScheduleStatus, TickSettings } from "./status.js";
