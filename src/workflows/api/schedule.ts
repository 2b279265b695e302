import type { Tick } from "../../platform/home/last-tick.js";
import { installSchedule, removeSchedule, type ScheduleChange, type ScheduleOptions } from "../schedule/install.js";
import { type ScheduleStatus, scheduleStatus } from "../schedule/status.js";
import { tick } from "../schedule/tick.js";
import { Section } from "./section.js";

/** Runs the loop at intervals. */
export class Schedule extends Section {
  /** Has launchd, systemd or cron run `flywheel tick` on this home. Installing again brings the job up to date. */
  async install(options: ScheduleOptions = {}): Promise<ScheduleChange> {
    return installSchedule(this.access.unclustered(), options);
  }

  async status(): Promise<ScheduleStatus> {
    return scheduleStatus(this.access.home(), Date.now());
  }

  async remove(): Promise<Pick<ScheduleChange, "changed">> {
    return removeSchedule(this.access.unclustered());
  }

  /** Harvests, advances field trials, queues fixes and rewrites the atlas. A failure is in the result. */
  async tick(): Promise<Tick> {
    return tick(this.access.home().home, this.access.unclustered, Date.now);
  }
}
