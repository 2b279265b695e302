import { type ChildProcessByStdio, type StdioOptions, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { closeSync, existsSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { constants, devNull } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import type { Readable } from "node:stream";
import { onExit } from "signal-exit";
import { messageOf, systemCodeOf } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import { clipMiddle } from "../../core/model/text.js";
import { quoted } from "../../core/shell/quote.js";
import { DEFAULT_LIMITS, HARD_LIMITS, overLimit, timedOut, watchUsage } from "./limits.js";
import { PRINT_COUNTERS, wasCutOff } from "./network-counters.js";
import type { Overwrite, Reach, SandboxJob, SandboxOutcome, SandboxSettings } from "./sandbox.js";
import { notStarted, STOPPED, type Unfinished } from "./sandbox.js";

const KEPT_OUTPUT = 512 * 1024;

type Piped = ChildProcessByStdio<null, Readable, Readable>;

/** `report` is what the sandbox's own shell printed after the command. */
type Ending = SandboxOutcome & { readonly report?: string };

export interface Launch {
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
  readonly observe?: (output: string) => Omit<Reach, "network">;
}

export function pathFolders({ env }: Machine): string[] {
  return (env.PATH ?? "").split(delimiter).filter(isAbsolute);
}

export function findProgram(name: string, machine: Machine): string | null {
  return (
    pathFolders(machine)
      .map((folder) => join(folder, name))
      .find(existsSync) ?? null
  );
}

function shellOf({ env }: Machine): string {
  return env.SHELL && /\/(?:ba|z)sh$/.test(env.SHELL) && existsSync(env.SHELL) ? env.SHELL : "bash";
}

/** Only the sandbox writes the files, so that a link among them cannot lead anywhere that it could not go. */
function handOver(files: readonly Overwrite[], inbox: string): string {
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
export async function launch(job: SandboxJob, settings: SandboxSettings, how: Launch): Promise<SandboxOutcome> {
  if (job.signal?.aborted) return STOPPED;
  const { machine } = settings;
  const limits = { ...DEFAULT_LIMITS, ...settings.limits };
  // Printed from inside, which tells a sandbox that never started from a command that failed.
  const started = randomUUID();
  const prepare = handOver(job.files ?? [], how.inbox);
  const counters = how.observe && how.isOffline ? PRINT_COUNTERS : ":";
  // It outlives a command that signals its own group, and reports the exit code itself: the runtime calls such an end 0.
  const start = `. "$1"; shift; trap : INT TERM HUP; printf %s "$0"; (exec "$@" 2>&1); code=$?; { echo "$0 $code"; ${counters}; } >&2; exit $code`;
  const inner = ["/bin/sh", "-c", start, started, prepare, ...(job.shell ?? [shellOf(machine)]), "-c", job.command];
  const [program, ...args] = how.wrap(inner) as [string, ...string[]];
  const input = openSync(how.input ?? devNull, "r");
  const stdio: StdioOptions = [input, "pipe", "pipe"];
  const child = spawn(program, args, { env: how.env, cwd: how.cwd, detached: true, stdio }) as Piped;
  closeSync(input);

  const ending = new Promise<Ending>((resolve) => {
    const stop = (): void => killGroup(child.pid);
    const finish = (outcome: Ending): void => {
      clearTimeout(timer);
      stopWatching();
      forgetExit();
      job.signal?.removeEventListener("abort", onSignal);
      resolve(outcome);
    };
    const abort = (outcome: Unfinished): void => {
      stop();
      child.stdout.destroy();
      child.stderr.destroy();
      finish(outcome);
    };
    let [output, complaints, printed] = ["", "", 0];
    const append = (text: string, more: string): string => {
      printed += Buffer.byteLength(more);
      if (printed > limits.outputBytes) abort(overLimit("output", limits.outputBytes));
      return text.length + more.length > 2 * KEPT_OUTPUT ? clipMiddle(text + more, KEPT_OUTPUT) : text + more;
    };
    const timer = setTimeout(() => abort(timedOut(job.timeoutMs)), job.timeoutMs);
    const forgetExit = onExit(stop);
    const onSignal = (): void => abort(STOPPED);
    job.signal?.addEventListener("abort", onSignal);
    // Until the sandbox has started, its mount points are still this machine's.
    const inMemory = (): readonly string[] => (output.startsWith(started) ? (how.inMemory ?? []) : []);
    const stopWatching = watchUsage({ pid: child.pid, limits, inMemory }, abort);

    child.stdout.setEncoding("utf8").on("data", (more: string) => {
      output = append(output, more);
    });
    child.stderr.setEncoding("utf8").on("data", (more: string) => {
      complaints = append(complaints, more);
    });
    child.on("exit", stop);
    child.on("error", (error) => finish(notStarted(messageOf(error))));
    child.on("close", (code, signal) => {
      const [, reported, report] = new RegExp(`${started} (\\d+)\n(.*)`, "s").exec(complaints) ?? [];
      // With no report, the shell that waits for the command was killed.
      const exitCode = reported ? Number(reported) : code || 128 + constants.signals[signal ?? "SIGKILL"];
      if (output.startsWith(started)) finish({ ran: true, exitCode, output: output.slice(started.length), report });
      else finish(notStarted((complaints || output).trim()));
    });
  });
  const { report = "", ...outcome } = await ending;
  if (!outcome.ran || !how.observe) return outcome;
  return { ...outcome, reach: { ...how.observe(outcome.output), network: wasCutOff(report) } };
}

export function killGroup(pid: number | undefined): void {
  if (pid === undefined) return;
  try {
    process.kill(-pid, "SIGKILL");
  } catch (error) {
    // The group has already ended. macOS says EPERM where only zombies are left.
    if (systemCodeOf(error) !== "ESRCH" && systemCodeOf(error) !== "EPERM") throw error;
  }
}
