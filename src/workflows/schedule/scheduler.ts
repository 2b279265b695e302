/** What each scheduler must offer, and how its own command-line tool is run. */

import { spawnSync } from "node:child_process";
import { FlywheelError } from "../../core/model/errors.js";
import type { Home, Machine } from "../../core/model/machine.js";
import { clipEnd } from "../../core/model/text.js";
import { findProgram } from "../../platform/system/process.js";
import type { Job } from "./job.js";

export const SCHEDULER_NAMES = ["launchd", "systemd", "cron"] as const;

export type SchedulerName = (typeof SCHEDULER_NAMES)[number];

/** Only a file that holds this is ever replaced or removed. */
export const MARK = "Written by `flywheel schedule install`.";

export interface Scheduler {
  readonly name: SchedulerName;
  /** What the user should know once it is installed. */
  readonly notice: string;
  isAvailable(machine: Machine): boolean;
  /** The job's files. */
  paths(place: Home): string[];
  /** Their content, in the same order. */
  texts(job: Job, place: Home): string[];
  /** Tells the scheduler of files that are written. It may know of older ones already. */
  activate(job: Job, place: Home): void;
  /** Says whether the scheduler knew of the job. */
  deactivate(place: Home): boolean;
  isActive(place: Home): boolean;
}

const TIMEOUT_MS = 30_000;

export interface Answer {
  readonly ok: boolean;
  readonly stdout: Uint8Array;
  readonly complaint: string;
}

type Words = readonly [program: string, ...args: string[]];

/** Runs a scheduler's own tool. A non-zero exit is returned and not thrown, since it may be the answer. */
export function ask(machine: Machine, [program, ...args]: Words, input?: Uint8Array): Answer {
  const path = findProgram(program, machine);
  if (!path) return { ok: false, stdout: new Uint8Array(), complaint: "it is not on the PATH" };
  const options = { env: { ...machine.env, LC_ALL: "C" }, input, timeout: TIMEOUT_MS };
  const { status, stdout, stderr, error } = spawnSync(path, args, options);
  return {
    ok: status === 0,
    stdout,
    complaint: error?.message ?? (stderr.toString().trim() || `it exited with ${status}`),
  };
}

export function tell(machine: Machine, words: Words, input?: Uint8Array): void {
  const answer = ask(machine, words, input);
  if (!answer.ok) throw refusalOf(words, answer);
}

export function refusalOf(words: Words, { complaint }: Answer): FlywheelError {
  const message = `\`${words.join(" ")}\` failed: ${clipEnd(complaint, 500)}`;
  return new FlywheelError("unavailable", message, "Put that right, or choose another scheduler with --scheduler.");
}
