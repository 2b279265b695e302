import { randomUUID } from "node:crypto";
import { closeSync, existsSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { constants, devNull } from "node:os";
import { dirname, join } from "node:path";
import { messageOf } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import { quoted } from "../../core/shell/quote.js";
import { startProcess } from "../system/process.js";
import { DEFAULT_LIMITS, HARD_LIMITS, overLimit, timedOut, watchUsage } from "./limits.js";
import {
  type DeniedAccess,
  notStarted,
  type Overwrite,
  type SandboxJob,
  type SandboxOutcome,
  type SandboxSettings,
  STOPPED,
  type Unfinished,
} from "./sandbox.js";

const KEPT_OUTPUT = 512 * 1024;

/**
 * Shell text, of built-in commands only, that prints the kernel's counters for the network namespace. They show what
 * became of each connection, even if the command ignored the error.
 */
const PRINT_COUNTERS =
  'for file in /proc/net/snmp /proc/net/snmp6; do [ ! -r $file ] || while read -r line; do echo "$line"; done < $file; done';

export interface LaunchOptions {
  /** The sandbox's own command line, given the words that it must run inside. */
  wrap(inner: readonly string[]): readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly cwd?: string;
  /** A folder that the sandbox can read at the same path, in which to hand over the job's `files`. */
  readonly inbox: string;
  /** Mount points inside the sandbox whose files take up memory. */
  readonly inMemory?: readonly string[];
  /** A file for the command's standard input. By default it has none. */
  readonly input?: string;
  /** The sandbox has a network of its own, with nothing on it. */
  readonly isOffline?: boolean;
  /** For an observed job. It is called once the command has ended. */
  readonly observe?: (output: string) => Omit<DeniedAccess, "network">;
}

function findShell({ env }: Machine): string {
  return env.SHELL && /\/(?:ba|z)sh$/.test(env.SHELL) && existsSync(env.SHELL) ? env.SHELL : "bash";
}

/** A script that puts the files in place. It runs inside the sandbox, so that a link among them cannot lead out. */
function writePrepareScript(files: readonly Overwrite[], inbox: string): string {
  mkdirSync(inbox, { recursive: true });
  const steps = files.map(({ path, bytes, fresh }, index) => {
    const source = join(inbox, String(index));
    writeFileSync(source, bytes);
    const clear = fresh ? `rm -rf ${quoted(path)}\n` : "";
    return `${clear}[ -d ${quoted(dirname(path))} ] || mkdir -p ${quoted(dirname(path))}\ncat ${quoted(source)} > ${quoted(path)} || exit\n`;
  });
  const script = join(inbox, "prepare.sh");
  writeFileSync(script, steps.join("") + HARD_LIMITS);
  return script;
}

/** Starts a sandbox and runs the job in it, under the limits. Nothing that it started outlives the call. */
export async function launch(job: SandboxJob, settings: SandboxSettings, how: LaunchOptions): Promise<SandboxOutcome> {
  if (job.signal?.aborted) return STOPPED;
  const { machine } = settings;
  const limits = { ...DEFAULT_LIMITS, ...settings.limits };
  // Printed from inside, which tells a sandbox that never started from a command that failed.
  const started = randomUUID();
  const prepare = writePrepareScript(job.files ?? [], how.inbox);
  const counters = how.observe && how.isOffline ? PRINT_COUNTERS : ":";
  // This shell outlives a command that signals its own group, and reports the exit code itself: the runtime calls such an end 0.
  const start = `. "$1"; shift; trap : INT TERM HUP; printf %s "$0"; (exec "$@" 2>&1); code=$?; { echo "$0 $code"; ${counters}; } >&2; exit $code`;
  const inner = ["/bin/sh", "-c", start, started, prepare, ...(job.shell ?? [findShell(machine)]), "-c", job.command];
  const words = how.wrap(inner);
  const input = openSync(how.input ?? devNull, "r");
  const bounds = { maxOutputBytes: limits.outputBytes, keptCharacters: KEPT_OUTPUT, signal: job.signal };
  const child = startProcess(words, { env: how.env, cwd: how.cwd, input, ...bounds });
  closeSync(input);

  let whyStopped: Unfinished = STOPPED;
  const stop = (outcome: Unfinished): void => {
    whyStopped = outcome;
    child.stop();
  };
  const timer = setTimeout(() => stop(timedOut(job.timeoutMs)), job.timeoutMs);
  // Until the sandbox has started, its mount points are still this machine's.
  const inMemory = (): readonly string[] => (child.output.stdout.startsWith(started) ? (how.inMemory ?? []) : []);
  const stopWatching = watchUsage({ pid: child.pid, limits, inMemory }, stop);
  const end = await child.ended;
  clearTimeout(timer);
  stopWatching();
  if (end.cause === "error") return notStarted(messageOf(end.error));
  if (end.cause !== "exit") return end.cause === "stopped" ? whyStopped : overLimit("output", limits.outputBytes);

  const { stdout, stderr } = child.output;
  if (!stdout.startsWith(started)) return notStarted((stderr || stdout).trim());
  // What the sandbox's own shell printed after the command. There is nothing if that shell was killed.
  const [, reported, report = ""] = new RegExp(`${started} (\\d+)\n(.*)`, "s").exec(stderr) ?? [];
  const exitCode = reported ? Number(reported) : end.exitCode || 128 + constants.signals[end.signal ?? "SIGKILL"];
  const outcome = { ran: true, exitCode, output: stdout.slice(started.length) } as const;
  return how.observe
    ? { ...outcome, denied: { ...how.observe(outcome.output), network: triedNetwork(report) } }
    : outcome;
}

/** For a sandbox that has only its own loopback: whether the command tried another host, or a service of this machine. */
export function triedNetwork(counters: string): boolean {
  const lines = counters.split("\n").map((line) => line.split(/\s+/));
  const count = (protocol: string, name: string): number => {
    const [names, values] = lines.filter(([first]) => first === `${protocol}:`);
    return Number(values?.[names?.indexOf(name) ?? -1] ?? 0);
  };
  const overVersion6 = Number(lines.find(([name]) => name === "Ip6OutNoRoutes")?.[1] ?? 0);
  // A name server on the loopback shows as a port with no listener.
  if (count("Ip", "OutNoRoutes") + overVersion6 + count("Udp", "NoPorts") > 0) return true;
  // A command that waits for a server of its own is refused too, until that answers.
  return count("Tcp", "AttemptFails") > 0 && count("Tcp", "PassiveOpens") === 0;
}
