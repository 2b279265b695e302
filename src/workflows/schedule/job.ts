import { delimiter, resolve } from "node:path";
import { LOCAL_CLIENTS } from "../../clients/registry.js";
import { distinct } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import { contentId } from "../../core/model/hash.js";
import type { Home, Machine } from "../../core/model/machine.js";
import { listed } from "../../core/model/text.js";
import { packagePath, stableNodePath } from "../../platform/system/package.js";
import { pathFolders } from "../../platform/system/process.js";

/** The allowed intervals. Each divides a day, so that a scheduler can state it by the clock and catch up after sleep. */
export const INTERVALS_IN_HOURS: readonly number[] = [1, 2, 3, 4, 6, 8, 12, 24];
/** For a daily tick: an hour at which a laptop is likely to be open. */
const ANCHOR_HOUR = 12;
const MINUTE = 17;

/** A scheduler starts a job with next to no environment, so a job spells out all that it needs. */
export interface Job {
  readonly command: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** In local time. */
  readonly hours: readonly number[];
  readonly minute: number;
}

/** Each home has a name of its own, so that two can be scheduled side by side. */
export function jobName(home: string): string {
  return contentId("flywheel", home).replace("_", "-");
}

export function jobFor({ home, machine }: Home, everyHours: number): Job {
  if (!INTERVALS_IN_HOURS.includes(everyHours)) {
    const remedy = `Choose from ${listed(INTERVALS_IN_HOURS.map(String))} hours.`;
    throw new FlywheelError("bad_input", `A tick cannot run every ${everyHours} hours.`, remedy);
  }
  const command = [stableNodePath(machine), packagePath("dist", "cli.js"), "tick"];
  const env = { ...environmentOf(machine), FLYWHEEL_HOME: home };
  const unfit = [...command, ...Object.values(env)].find((text) => /\p{Cc}/u.test(text));
  if (unfit !== undefined) {
    const message = `${JSON.stringify(unfit)} holds a control character, which a scheduler cannot take.`;
    throw new FlywheelError("bad_input", message, "Rename that folder, or correct the variable.");
  }
  const hours = Array.from({ length: 24 / everyHours }, (_, at) => (ANCHOR_HOUR % everyHours) + at * everyHours);
  return { command, env, hours, minute: MINUTE };
}

/** The job's environment. It is written to a file, so it never includes a key or a token. */
function environmentOf(machine: Machine): Record<string, string> {
  const { env, userHome } = machine;
  const folders = distinct(pathFolders(machine));
  const entries = ["SHELL", "LANG", ...variablesThatMoveClients(machine)].flatMap((name) => {
    const value = env[name];
    const isFolder = /_(?:DIR|HOME)$/.test(name) && !value?.startsWith("~");
    return value ? [[name, isFolder ? resolve(value) : value]] : [];
  });
  return { HOME: userHome, PATH: folders.join(delimiter) || "/usr/bin:/bin", ...Object.fromEntries(entries) };
}

/** The variables that clients read to find their files, recorded by a proxy so that no list here can go stale. */
function variablesThatMoveClients(machine: Machine): string[] {
  const names = new Set<string>();
  const get = (env: Machine["env"], name: string): string | undefined => {
    names.add(name);
    return env[name];
  };
  const watched = { ...machine, env: new Proxy(machine.env, { get }) };
  for (const client of LOCAL_CLIENTS) {
    client.folders.transcripts(watched);
    client.instructions.noteFile({ kind: "machine" }, watched);
  }
  return [...names];
}
