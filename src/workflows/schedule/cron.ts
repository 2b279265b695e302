import type { Home, Machine } from "../../core/model/machine.js";
import { quoted } from "../../core/shell/quote.js";
import { homePath } from "../../platform/home/layout.js";
import { findProgram } from "../../platform/system/process.js";
import { type Job, jobName } from "./job.js";
import { ask, MARK, refusalOf, type Scheduler, tell } from "./scheduler.js";

/** cron takes about a thousand characters to a line, which a PATH can fill, so the line only starts this script. */
function texts({ command, env }: Job, { home }: Home): string[] {
  const lines = [
    `# ${MARK}`,
    ...Object.entries(env).map(([name, value]) => `export ${name}=${quoted(value)}`),
    `exec ${command.map(quoted).join(" ")} >/dev/null 2>${quoted(homePath(home, "tickLog"))}`,
  ];
  return [`${lines.join("\n")}\n`];
}

/**
 * cron ends a command at a bare `%`, and its variants differ on whether they take a backslash away. An escaped `%`
 * outside the quotes reads alike either way, and so does a backslash that only a quote follows.
 */
export function cronWord(word: string): string {
  return quoted(word).replaceAll("\\", "\\''").replaceAll("%", "'\\%'");
}

function tagOf(home: string): string {
  return ` # ${jobName(home)}`;
}

/** Reads the crontab as Latin-1, so that the user's lines are written back unchanged, whatever their encoding. */
function readLines(machine: Machine): string[] {
  const words = ["crontab", "-l"] as const;
  const answer = ask(machine, words);
  const text = Buffer.from(answer.stdout).toString("latin1");
  if (answer.ok) return text.match(/[^\n]*\n|[^\n]+$/g) ?? [];
  // Taking any other failure for an empty table would wipe the user's.
  if (/no crontab for|can't open .*No such file/.test(answer.complaint)) return [];
  throw refusalOf(words, answer);
}

/** Puts `line` in the place of ours, and says whether there was one. */
function setLine({ home, machine }: Home, line: string | null): boolean {
  const before = readLines(machine);
  const others = before.filter((each) => !isOurs(each, home));
  if (line === null && others.length === before.length) return false;
  const ours = line === null ? "" : Buffer.from(`${line}\n`).toString("latin1");
  const after = others.join("").replace(/[^\n]$/, "$&\n") + ours;
  if (!before.includes(ours)) tell(machine, ["crontab", "-"], Buffer.from(after, "latin1"));
  return others.length < before.length;
}

function isOurs(line: string, home: string): boolean {
  return line.trimEnd().endsWith(tagOf(home));
}

function isAvailable(machine: Machine): boolean {
  return findProgram("crontab", machine) !== null;
}

export const cron: Scheduler = {
  name: "cron",
  notice: "cron skips a tick that falls while the machine is off or asleep, and its daemon must be running.",
  isAvailable,
  paths: ({ home }) => [homePath(home, "tickScript")],
  texts,
  activate({ hours, minute }, place) {
    const script = cronWord(homePath(place.home, "tickScript"));
    setLine(place, `${minute} ${hours.join(",")} * * * /bin/sh ${script}${tagOf(place.home)}`);
  },
  deactivate: (place) => isAvailable(place.machine) && setLine(place, null),
  isActive: ({ home, machine }) =>
    isAvailable(machine) && readLines(machine).some((line) => isOurs(line, home) && !line.trimStart().startsWith("#")),
};
