import { existsSync, rmSync } from "node:fs";
import { distinct } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import { hashBytes } from "../../core/model/hash.js";
import type { Home, Machine } from "../../core/model/machine.js";
import { commitWrite, type FileChange } from "../../fix/apply/journalled-write.js";
import { diffOf } from "../../fix/apply/plan.js";
import { decisionOnHome } from "../../fix/attest/ledger.js";
import { readConfig } from "../../platform/config/config.js";
import type { Context } from "../../platform/context.js";
import { homePath } from "../../platform/home/layout.js";
import { writeStateFile } from "../../platform/home/state-file.js";
import { readSmallFile, readSmallText, resolveLinks } from "../../platform/system/files.js";
import { jobFor } from "./job.js";
import { MARK, SCHEDULER_NAMES, type Scheduler, type SchedulerName } from "./scheduler.js";
import { type InstalledJob, readInstalledJob, SCHEDULERS, type ScheduleStatus, scheduleStatus } from "./status.js";

const DEFAULT_HOURS = 6;

export interface ScheduleOptions {
  /** 1, 2, 3, 4, 6, 8, 12 or 24. By default what is installed, or else 6. */
  readonly everyHours?: number;
  /** By default the one that is installed, or else the first of launchd, systemd and cron that works. */
  readonly scheduler?: SchedulerName;
}

export interface ScheduleChange extends ScheduleStatus {
  /** False if it was already so. */
  readonly changed: boolean;
  readonly notices: readonly string[];
}

/** Installs this home's job, or brings it up to date. If the scheduler refuses it, the files are put back. */
export function installSchedule(context: Context, options: ScheduleOptions): ScheduleChange {
  const place = placeOf(context);
  // A tick would fail on a faulty file, with nobody there to see it.
  readConfig(place.home);
  const earlier = readInstalledJob(place.home);
  const everyHours = options.everyHours ?? earlier?.everyHours ?? DEFAULT_HOURS;
  const job = jobFor(place, everyHours);
  const scheduler = chooseScheduler(options.scheduler ?? earlier?.scheduler, place.machine);
  const [files, texts] = [scheduler.paths(place), scheduler.texts(job, place)];
  const changes = files.flatMap((path, at) => changeTo(path, Buffer.from(texts[at] as string)) ?? []);
  const changed = changes.length > 0 || earlier?.everyHours !== everyHours || !scheduler.isActive(place);
  if (changed) {
    withChanges(context, scheduler, changes, () => scheduler.activate(job, place));
    if (earlier && earlier.scheduler !== scheduler.name) takeOut(context, SCHEDULERS[earlier.scheduler], earlier);
    const times = job.hours.map((hour) => `${String(hour).padStart(2, "0")}:${job.minute}`);
    const installedAt = new Date(context.now()).toISOString();
    const { command } = job;
    const installed: InstalledJob = { scheduler: scheduler.name, everyHours, times, command, files, installedAt };
    writeStateFile(homePath(place.home, "scheduledJob"), installed);
  }
  return { ...scheduleStatus(place, context.now()), changed, notices: [scheduler.notice] };
}

/** With no record of what was installed, as after a crash or in a home made anew, it looks in every scheduler. */
export function removeSchedule(context: Context): Pick<ScheduleChange, "changed"> {
  const place = placeOf(context);
  const job = readInstalledJob(place.home);
  const schedulers = job ? [SCHEDULERS[job.scheduler]] : Object.values(SCHEDULERS);
  const wasThere = schedulers.map((scheduler) => takeOut(context, scheduler, job));
  rmSync(homePath(place.home, "scheduledJob"), { force: true });
  return { changed: wasThere.includes(true) };
}

function placeOf({ store, machine }: Context): Home {
  return { home: store.home, machine };
}

function chooseScheduler(name: SchedulerName | undefined, machine: Machine): Scheduler {
  if (name !== undefined && !SCHEDULER_NAMES.includes(name))
    throw new FlywheelError(
      "bad_input",
      `There is no scheduler "${name}".`,
      `Use one of: ${SCHEDULER_NAMES.join(", ")}.`,
    );
  const found = (name ? [SCHEDULERS[name]] : Object.values(SCHEDULERS)).find((each) => each.isAvailable(machine));
  if (found) return found;
  const message = name ? `${name} does not answer here.` : "None of launchd, a systemd user manager and cron is here.";
  const remedy = `${name ? "Choose another with --scheduler" : "Install cron"}, or have a scheduler of your own run \`flywheel tick\`.`;
  throw new FlywheelError("unavailable", message, remedy);
}

function takeOut(context: Context, scheduler: Scheduler, job: InstalledJob | null): boolean {
  const place = placeOf(context);
  const ours = distinct([...scheduler.paths(place), ...(job?.files ?? [])]).filter(isOurs);
  const wasKnown = scheduler.deactivate(place);
  for (const change of ours.flatMap((path) => changeTo(path, null) ?? [])) write(context, scheduler, change);
  return wasKnown || ours.length > 0;
}

function isOurs(path: string): boolean {
  return readSmallText(path)?.includes(MARK) ?? false;
}

function changeTo(named: string, after: Buffer | null): FileChange | null {
  const path = resolveLinks(named);
  if (existsSync(path) && !isOurs(path))
    throw new FlywheelError(
      "conflict",
      `${named} exists, and Flywheel did not write it.`,
      "Move it away, and run this again.",
    );
  const before = readSmallFile(path);
  return before && after?.equals(before) ? null : { path, before, after };
}

function withChanges(context: Context, scheduler: Scheduler, changes: readonly FileChange[], work: () => void): void {
  const made: FileChange[] = [];
  try {
    for (const change of changes) {
      write(context, scheduler, change);
      made.unshift(change);
    }
    work();
  } catch (error) {
    for (const { path, before, after } of made) write(context, scheduler, { path, before: after, after: before });
    throw error;
  }
}

function write(context: Context, { name }: Scheduler, change: FileChange): void {
  const event = change.after === null ? "schedule_removed" : "schedule_installed";
  const decision = decisionOnHome(event, `schedule:${name}`, "person");
  commitWrite(context, change, { ...decision, diff: hashBytes(diffOf(change)) });
}
