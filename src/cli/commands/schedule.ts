import { type Command, InvalidArgumentError, Option } from "commander";
import { INTERVALS_IN_HOURS } from "../../workflows/schedule/job.js";
import { SCHEDULER_NAMES, type SchedulerName } from "../../workflows/schedule/scheduler.js";
import { type CommonFlags, withCommonFlags, withFlywheel } from "../options.js";
import { renderInstalled, renderRemoved, renderSchedule, renderTick } from "../render/schedule.js";
import { show } from "../terminal.js";

const INTERVALS = INTERVALS_IN_HOURS.map((hours) => `${hours}h`).join(", ");

export function addScheduleCommands(program: Command): void {
  const schedule = program.command("schedule").description("have launchd, systemd or cron run `tick` at intervals");
  withCommonFlags(schedule.command("install"))
    .description("install the job, or bring it up to date")
    .option("--every <hours>", `how often: ${INTERVALS} (default: 6h)`, parseInterval)
    .addOption(new Option("--scheduler <name>", "this one, instead of the first that works").choices(SCHEDULER_NAMES))
    .action((flags: CommonFlags & { every?: number; scheduler?: SchedulerName }) =>
      withFlywheel(flags, async (flywheel) =>
        show(flags.json, await flywheel.schedule.install({ ...flags, everyHours: flags.every }), renderInstalled),
      ),
    );
  withCommonFlags(schedule.command("status"))
    .description("show the job, what a tick may do, and how the last one went")
    .action((flags: CommonFlags) =>
      withFlywheel(flags, async (flywheel) => show(flags.json, await flywheel.schedule.status(), renderSchedule)),
    );
  withCommonFlags(schedule.command("remove"))
    .description("take the job back out")
    .action((flags: CommonFlags) =>
      withFlywheel(flags, async (flywheel) => show(flags.json, await flywheel.schedule.remove(), renderRemoved)),
    );

  withCommonFlags(program.command("tick"))
    .description("harvest, advance field trials, queue fixes and rewrite the atlas, as the schedule does")
    .action((flags: CommonFlags) =>
      withFlywheel(flags, async (flywheel) => {
        const tick = await flywheel.schedule.tick();
        show(flags.json, tick, renderTick);
        if (tick.result === "failed") process.exitCode = 1;
      }),
    );
}

function parseInterval(text: string): number {
  const hours = text === "1d" ? 24 : Number(text.replace(/h$/, ""));
  if (INTERVALS_IN_HOURS.includes(hours)) return hours;
  throw new InvalidArgumentError(`Choose from ${INTERVALS}.`);
}
