import { join, resolve } from "node:path";
import type { Home } from "../../core/model/machine.js";
import { type Job, jobName } from "./job.js";
import { ask, MARK, type Scheduler, tell } from "./scheduler.js";

const SYSTEMCTL = ["systemctl", "--user"] as const;

function timerOf(home: string): string {
  return `${jobName(home)}.timer`;
}

function paths({ home, machine: { env, userHome } }: Home): string[] {
  const folder = resolve(env.XDG_CONFIG_HOME || join(userHome, ".config"), "systemd/user");
  return [`${jobName(home)}.service`, timerOf(home)].map((name) => join(folder, name));
}

function texts({ command, env, hours, minute }: Job): string[] {
  const service = [
    "[Service]",
    "Type=oneshot",
    "Nice=10",
    ...Object.entries(env).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`),
    `ExecStart=${commandLine(command)}`,
  ];
  const timer = [
    "[Timer]",
    `OnCalendar=*-*-* ${hours.join(",")}:${minute}:00`,
    "Persistent=true",
    "",
    "[Install]",
    "WantedBy=timers.target",
  ];
  return [service, timer].map((lines) =>
    [`# ${MARK}`, "[Unit]", "Description=Flywheel's tick", "", ...lines, ""].join("\n"),
  );
}

/** systemd expands `$` in arguments only, and refuses a program with a quote, a backslash or a wildcard in its path. */
function commandLine(command: readonly string[]): string {
  const words = /["'\\*?[$]/.test(command[0] ?? "") ? ["/usr/bin/env", ...command] : command;
  return words.map((word) => quoted(word).replace(/\$/g, "$$$$")).join(" ");
}

function quoted(word: string): string {
  return `"${word.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;
}

function holds({ home, machine }: Home, question: "is-active" | "is-enabled"): boolean {
  return ask(machine, [...SYSTEMCTL, question, timerOf(home)]).ok;
}

export const systemd: Scheduler = {
  name: "systemd",
  notice: "A user timer runs only while you are logged in, unless you have run `loginctl enable-linger`.",
  // A container or WSL often has the program and no user manager.
  isAvailable: (machine) => ask(machine, [...SYSTEMCTL, "show-environment"]).ok,
  paths,
  texts,
  activate(_job, { home, machine }) {
    tell(machine, [...SYSTEMCTL, "daemon-reload"]);
    tell(machine, [...SYSTEMCTL, "enable", "--now", timerOf(home)]);
  },
  deactivate(place) {
    const isKnown = holds(place, "is-enabled") || holds(place, "is-active");
    if (isKnown) tell(place.machine, [...SYSTEMCTL, "disable", "--now", timerOf(place.home)]);
    return isKnown;
  },
  isActive: (place) => holds(place, "is-active") && holds(place, "is-enabled"),
};
