import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { Home } from "../../core/model/machine.js";
import { DAY_MS } from "../../core/model/periods.js";
import { readConfig } from "../../platform/config/config.js";
import { atlasFile } from "../../platform/home/atlas-file.js";
import { describeTickFault, lastTick, type Tick } from "../../platform/home/last-tick.js";
import { homePath } from "../../platform/home/layout.js";
import { readStateFile } from "../../platform/home/state-file.js";
import { cron } from "./cron.js";
import { launchd } from "./launchd.js";
import type { Scheduler, SchedulerName } from "./scheduler.js";
import { systemd } from "./systemd.js";

/** How late a tick must be to count as overdue. A machine may well be off over a long weekend. */
const OVERDUE_DAYS = 4;
const INSTALL_AGAIN = "Run `flywheel schedule install` again.";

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

export function readInstalledJob(home: string): InstalledJob | null {
  return readStateFile(homePath(home, "scheduledJob"));
}

/** What the settings let a tick do. */
export interface TickSettings {
  readonly apply: boolean;
  readonly useWriter: boolean;
  /** The file that it rewrites, or null for none. */
  readonly atlas: string | null;
}

export interface ScheduleProblem {
  readonly code: "missing" | "inactive" | "overdue" | "tick_failed";
  readonly message: string;
  readonly remedy: string;
}

export interface ScheduleStatus {
  /** Null if none is installed. */
  readonly job: InstalledJob | null;
  readonly settings: TickSettings;
  /** The latest tick, whether the scheduler or a person started it. */
  readonly lastTick: Tick | null;
  readonly problems: readonly ScheduleProblem[];
}

export function scheduleStatus(place: Home, now: number): ScheduleStatus {
  const [job, tick] = [readInstalledJob(place.home), lastTick(place.home)];
  const fault = tick && describeTickFault(tick);
  const remedy = "Put that right, then run `flywheel tick`.";
  const problems = [
    job && problemWith(job, tick, place, now),
    fault ? ({ code: "tick_failed", message: `The last tick failed. ${fault}`, remedy } as const) : null,
  ];
  return { job, settings: tickSettings(place.home), lastTick: tick, problems: problems.flatMap((each) => each ?? []) };
}

export function tickSettings(home: string): TickSettings {
  const { atlas = atlasFile(home), ...allowed } = readConfig(home).schedule;
  return { ...allowed, atlas: atlas || null };
}

function problemWith(job: InstalledJob, tick: Tick | null, place: Home, now: number): ScheduleProblem | null {
  const gone = [...job.files, ...job.command.filter(isAbsolute)].find((path) => !existsSync(path));
  if (gone) return { code: "missing", message: `The job needs ${gone}, which is gone.`, remedy: INSTALL_AGAIN };
  const scheduler = SCHEDULERS[job.scheduler];
  if (!scheduler.isActive(place))
    return { code: "inactive", message: `${job.scheduler} does not have the job switched on.`, remedy: INSTALL_AGAIN };
  const days = Math.floor(
    (now - Math.max(Date.parse(job.installedAt), tick ? Date.parse(tick.startedAt) : 0)) / DAY_MS,
  );
  if (days < OVERDUE_DAYS) return null;
  return { code: "overdue", message: `No tick has started for ${days} days.`, remedy: scheduler.notice };
}
