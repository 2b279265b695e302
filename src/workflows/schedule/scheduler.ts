import type { Home, Machine } from "../../core/model/machine.js";
import type { Job } from "./job.js";

export const SCHEDULER_NAMES = ["launchd", "systemd", "cron"] as const;

export type SchedulerName = (typeof SCHEDULER_NAMES)[number];

/** Only a file that holds this is ever replaced or removed. */
export const MARK = "Written by `flywheel schedule install`.";

export interface Scheduler {
  readonly name: SchedulerName;
  /** What the user should know once it is installed. */
  readonly notice: string;
  isAvailable(machine: Machine): boolean;
  /** The job's files. */
  paths(place: Home): string[];
  /** Their content, in the same order. */
  texts(job: Job, place: Home): string[];
  /** Tells the scheduler of files that are written. It may know of older ones already. */
  activate(job: Job, place: Home): void;
  /** Says whether the scheduler knew of the job. */
  deactivate(place: Home): boolean;
  isActive(place: Home): boolean;
}
