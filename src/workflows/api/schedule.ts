import type { Home } from "../../core/model/home.js";
import type { Context } from "../../platform/context.js";
import type { Tick } from "../../platform/home/last-tick.js";
import type { ScheduleChange, ScheduleOptions } from "../schedule/install.js";
import type { ScheduleStatus } from "../schedule/status.js";

/** Runs the loop at intervals. */
export class Schedule {
  readonly #context: () => Context;
  readonly #place: () => Home;

  constructor(context: () => Context, place: () => Home) {
    this.#context = context;
    this.#place = place;
  }

  /** Has launchd, systemd or cron run `flywheel tick` on this home. Installing again brings the job up to date. */
  async install(options: ScheduleOptions = {}): Promise<ScheduleChange> {
    const { installSchedule } = await import("../schedule/install.js");
    return installSchedule(this.#context(), options);
  }

  async status(): Promise<ScheduleStatus> {
    const { scheduleStatus } = await import("../schedule/status.js");
    return scheduleStatus(this.#place(), Date.now());
  }

  async remove(): Promise<Pick<ScheduleChange, "changed">> {
    const { removeSchedule } = await import("../schedule/install.js");
    return removeSchedule(this.#context());
  }

  /** Harvests, advances field trials, queues fixes and rewrites the atlas. A failure is in the result. */
  async tick(): Promise<Tick> {
    const { tick } = await import("../schedule/tick.js");
    return tick(this.#place().home, this.#context, Date.now);
  }
}
