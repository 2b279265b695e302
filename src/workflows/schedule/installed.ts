import { rmSync } from "node:fs";
import { homePath } from "../../platform/home/layout.js";
import { readStateFile, writeStateFile } from "../../platform/home/state-file.js";
import { cron } from "./cron.js";
import { launchd } from "./launchd.js";
import type { Scheduler, SchedulerName } from "./scheduler.js";
import { systemd } from "./systemd.js";

/** In the order of preference. */
export const SCHEDULERS: Readonly<Record<SchedulerName, Scheduler>> = { launchd, systemd, cron };

/** What was installed for a home. */
export interface InstalledJob {
  readonly scheduler: SchedulerName;
  readonly everyHours: number;
  /** The times of day at which it runs, in local time, such as `06:17`. */
  readonly times: readonly string[];
  readonly command: readonly string[];
  readonly files: readonly string[];
  /** An ISO date. */
  readonly installedAt: string;
}

export function installedJob(home: string): InstalledJob | null {
  return readStateFile(homePath(home, "scheduledJob"));
}

export function keepInstalledJob(home: string, job: InstalledJob | null): void {
  if (job) writeStateFile(homePath(home, "scheduledJob"), job);
  else rmSync(homePath(home, "scheduledJob"), { force: true });
}
