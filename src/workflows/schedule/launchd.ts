import { join } from "node:path";
import type { Home } from "../../core/model/machine.js";
import { homePath } from "../../platform/home/layout.js";
import { type Job, jobName } from "./job.js";
import { ask, MARK, refusalOf, type Scheduler, tell } from "./scheduler.js";

/** launchd gives a running job 20 seconds to end before it kills it. */
const ENDS_WITHIN_MS = 25_000;
const LOADS_WITHIN_MS = 5_000;
const PAUSE_MS = 250;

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

/** Uses calendar times, because after sleep launchd catches up on those and not on an interval. */
function texts({ command, env, hours, minute }: Job, { home }: Home): string[] {
  const job = {
    Label: labelOf(home),
    ProgramArguments: command,
    EnvironmentVariables: env,
    StartCalendarInterval: hours.map((Hour) => ({ Hour, Minute: minute })),
    StandardErrorPath: homePath(home, "tickLog"),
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

/** `bootout` returns, with or without an error, while a running job is still ending. */
function deactivate(place: Home): boolean {
  if (!isActive(place)) return false;
  const words = ["launchctl", "bootout", `${domain()}/${labelOf(place.home)}`] as const;
  const answer = ask(place.machine, words);
  if (holdsWithin(ENDS_WITHIN_MS, () => !isActive(place))) return true;
  throw refusalOf(words, answer.ok ? { ...answer, complaint: "the job is still loaded" } : answer);
}

/** launchd reads a job's file only as it loads it, and for a moment after the old job has gone it refuses to. */
function activate(_job: Job, place: Home): void {
  const patienceMs = deactivate(place) ? LOADS_WITHIN_MS : 0;
  const words = ["launchctl", "bootstrap", domain(), plistPath(place)] as const;
  if (!holdsWithin(patienceMs, () => ask(place.machine, words).ok)) tell(place.machine, words);
}

function holdsWithin(ms: number, test: () => boolean): boolean {
  for (let waited = 0; waited < ms; waited += PAUSE_MS) {
    if (test()) return true;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PAUSE_MS);
  }
  return false;
}

export const launchd: Scheduler = {
  name: "launchd",
  notice: "macOS may ask you to let it read folders such as Documents.",
  isAvailable: (machine) => ask(machine, ["launchctl", "print-disabled", domain()]).ok,
  paths: (place) => [plistPath(place)],
  texts,
  activate,
  deactivate,
  isActive,
};
