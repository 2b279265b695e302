import { listed } from "../../core/model/text.js";
import type { Tick } from "../../platform/home/last-tick.js";
import type { ScheduleChange } from "../../workflows/schedule/install.js";
import type { InstalledJob, ScheduleStatus, TickSettings } from "../../workflows/schedule/status.js";
import { dim, facts, hanging, nextSteps, oneLine, red, table, yellow } from "../terminal.js";
import { minute } from "./figures.js";

const LISTED_TIMES = 4;

export function renderSchedule({ job, settings, lastTick, problems }: ScheduleStatus): string[] {
  return [
    job ? `${job.scheduler} runs a tick ${describeTimes(job)}.` : "No schedule is installed for this home.",
    ...facts([
      ["command", job && oneLine(job.command.join(" "))],
      ...(job?.files ?? []).map((path) => ["file", oneLine(path)] as const),
      ["a tick", describeSettings(settings)],
      ["atlas", settings.atlas && oneLine(settings.atlas)],
      ["last tick", lastTick ? `${minute(lastTick.startedAt)} UTC, ${lastTick.result}` : "none yet"],
      ...problems.map(({ message, remedy }) => ["problem", yellow(oneLine(`${message} ${remedy}`))] as const),
    ]),
    ...nextSteps(!job && ["schedule install", "run a tick every six hours"]),
  ];
}

export function renderInstalled(change: ScheduleChange): string[] {
  const [headline, ...rest] = renderSchedule(change);
  return [
    `${change.changed ? "Installed" : "Already installed"}: ${headline}`,
    ...rest,
    ...change.notices.map((text) => hanging("", dim(text))),
    ...nextSteps(["tick", "run one now"], ["schedule remove", "take it back out"]),
  ];
}

export function renderRemoved({ changed }: Pick<ScheduleChange, "changed">): string[] {
  return [changed ? "Removed the schedule." : "No schedule was installed for this home."];
}

export function renderTick({ result, steps }: Tick): string[] {
  if (result === "skipped") return ["Another tick is running, so this one did nothing."];
  return table(steps.map(({ step, ok, detail }) => [dim(step), `${ok ? "" : red("Failed. ")}${oneLine(detail)}`]));
}

function describeTimes({ everyHours, times }: InstalledJob): string {
  if (times.length <= LISTED_TIMES) return `each day at ${listed(times)}`;
  return `every ${everyHours === 1 ? "hour" : `${everyHours} hours`}, from ${times[0]}`;
}

function describeSettings({ apply, useWriter }: TickSettings): string {
  const fixes = apply ? "applies the fixes that the gate allows" : "only queues fixes";
  return `${fixes}, and ${useWriter ? "may ask the configured writer, which can cost money" : "calls no model"}`;
}
