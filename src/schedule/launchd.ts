import { join } from "node:path";
import type { Home } from "../model/home.js";
import { scheduleFile } from "../store/last-tick.js";
import { type Job, jobName } from "./job.js";
import { MARK, type Scheduler } from "./scheduler.js";
import { ask, tell } from "./tools.js";

type Value = string | number | readonly Value[] | { readonly [key: string]: Value };

function labelOf(home: string): string {
  return `local.${jobName(home)}`;
}

function domain(): string {
  return `gui/${process.getuid?.()}`;
}

function plistPath({ home, machine }: Home): string {
  return join(machine.userHome, "Library/LaunchAgents", `${labelOf(home)}.plist`);
}

/** By the calendar, because launchd makes up for such a time after sleep, and not for an interval. */
function texts({ command, env, hours, minute }: Job, { home }: Home): string[] {
  const job = {
    Label: labelOf(home),
    ProgramArguments: command,
    EnvironmentVariables: env,
    StartCalendarInterval: hours.map((Hour) => ({ Hour, Minute: minute })),
    StandardErrorPath: scheduleFile(home, "tick.log"),
    ProcessType: "Background",
  };
  const lines = [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">',
    `<!-- ${MARK} -->`,
    ...element('plist version="1.0"', xmlOf(job)),
  ];
  return [`${lines.join("\n")}\n`];
}

function xmlOf(value: Value): string[] {
  if (typeof value === "number") return [`<integer>${value}</integer>`];
  if (typeof value === "string") return [`<string>${escaped(value)}</string>`];
  if (Array.isArray(value)) return element("array", value.flatMap(xmlOf));
  const pairs = Object.entries(value).flatMap(([key, each]) => [`<key>${escaped(key)}</key>`, ...xmlOf(each)]);
  return element("dict", pairs);
}

function element(tag: string, content: readonly string[]): string[] {
  return [`<${tag}>`, ...content.map((line) => `  ${line}`), `</${tag.split(" ")[0]}>`];
}

function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function isActive({ home, machine }: Home): boolean {
  return ask(machine, ["launchctl", "print", `${domain()}/${labelOf(home)}`]).ok;
}

function deactivate(place: Home): boolean {
  const isKnown = isActive(place);
  if (isKnown) tell(place.machine, ["launchctl", "bootout", `${domain()}/${labelOf(place.home)}`]);
  return isKnown;
}

export const launchd: Scheduler = {
  name: "launchd",
  notice: "macOS may ask you to let it read folders such as Documents.",
  isAvailable: (machine) => ask(machine, ["launchctl", "print-disabled", domain()]).ok,
  paths: (place) => [plistPath(place)],
  texts,
  activate(_job, place) {
    // launchd reads a job's file only as it loads it.
    deactivate(place);
    tell(place.machine, ["launchctl", "bootstrap", domain(), plistPath(place)]);
  },
  deactivate,
  isActive,
};
