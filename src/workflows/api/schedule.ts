import type { Home } from "../../core/model/machine.js";
import type { Context } from "../../platform/context.js";
import type { Tick } from "../../platform/home/last-tick.js";
import { installSchedule, removeSchedule, type ScheduleChange, type ScheduleOptions } from "../schedule/install.js";
import { type ScheduleStatus, scheduleStatus } from "../schedule/status.js";
import { tick } from "../schedule/tick.js";
import { Section } from "./section.js";

/** Runs the loop at intervals. */
export class Schedule extends Section {
  /** @internal */
  constructor(
    context: () => Context,
    private readonly home: () => Home,
  ) {
    super(context);
  }

  /** Has launchd, systemd or cron run `flywheel tick` on this home. Installing again brings the job up to date. */
  async install(options: ScheduleOptions = {}): Promise<ScheduleChange> {
    return installSchedule(this.context(), options);
  }

  async status(): Promise<ScheduleStatus> {
    return scheduleStatus(this.home(), Date.now());
  }

  async remove(): Promise<Pick<ScheduleChange, "changed">> {
    return removeSchedule(this.context());
  }

  /** Harvests, advances field trials, queues fixes and rewrites the atlas. A failure is in the result. */
  async tick(): Promise<Tick> {
    return tick(this.home().home, this.context, Date.now);
  }
}
