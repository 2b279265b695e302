import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { onExit } from "signal-exit";
import { messageOf, systemCodeOf } from "../model/errors.js";
import type { Machine } from "../model/machine.js";
import { clipMiddle } from "../model/text.js";
import { DEFAULT_LIMITS, HARD_LIMITS, mebibytes, watchUsage } from "./limits.js";
import { quoted } from "./quote.js";
import type { Overwrite, SandboxJob, SandboxOutcome, SandboxSettings } from "./sandbox.js";

const KEPT_OUTPUT = 512 * 1024;
const STOPPED = "the run was stopped";

export interface Launch {
  /** The sandbox's own command line, given the words that it must run inside. */
  wrap(inner: readonly string[]): readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly cwd?: string;
  /** A folder that the sandbox can read at the same path, in which to hand over the job's `files`. */
  readonly inbox: string;
  /** Mount points inside the sandbox whose files take up memory. */
  readonly inMemory?: readonly string[];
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

/** Agents run commands in the user's own shell if that is bash or zsh, and many failures are particular to one. */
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
export function launch(job: SandboxJob, settings: SandboxSettings, how: Launch): Promise<SandboxOutcome> {
  if (job.signal?.aborted) return Promise.resolve({ ran: false, reason: STOPPED });
  const { machine } = settings;
  const limits = { ...DEFAULT_LIMITS, ...settings.limits };
  // Printed from inside, which tells a sandbox that never started from a command that failed.
  const started = randomUUID();
  const prepare = handOver(job.files ?? [], how.inbox);
  const start = '. "$1"; shift; printf %s "$0"; exec "$@" 2>&1';
  const inner = ["/bin/sh", "-c", start, started, prepare, shellOf(machine), "-c", job.command];
  const [program, ...args] = how.wrap(inner) as [string, ...string[]];
  const child = spawn(program, args, { env: how.env, cwd: how.cwd, detached: true, stdio: ["ignore", "pipe", "pipe"] });

  return new Promise((resolve) => {
    const stop = (): void => killGroup(child.pid);
    const finish = (outcome: SandboxOutcome): void => {
      clearTimeout(timer);
      stopWatching();
      forgetExit();
      job.signal?.removeEventListener("abort", onSignal);
      resolve(outcome);
    };
    const abort = (reason: string): void => {
      stop();
      child.stdout.destroy();
      child.stderr.destroy();
      finish({ ran: false, reason });
    };
    let [output, complaints, printed] = ["", "", 0];
    const append = (text: string, more: string): string => {
      printed += Buffer.byteLength(more);
      if (printed > limits.outputBytes) abort(`the command printed more than ${mebibytes(limits.outputBytes)}`);
      return text.length + more.length > 2 * KEPT_OUTPUT ? clipMiddle(text + more, KEPT_OUTPUT) : text + more;
    };
    const timer = setTimeout(() => abort(timeLimitReason(job.timeoutMs)), job.timeoutMs);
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
    child.on("error", (error) => finish({ ran: false, reason: `the sandbox did not start (${messageOf(error)})` }));
    child.on("close", (code, signal) => {
      const exitCode = code ?? 128 + constants.signals[signal ?? "SIGKILL"];
      if (output.startsWith(started)) finish({ ran: true, exitCode, output: output.slice(started.length) });
      else finish({ ran: false, reason: `the sandbox did not start (${(complaints || output).trim()})` });
    });
  });
}

export function timeLimitReason(timeoutMs: number): string {
  return `the command did not finish within ${timeoutMs / 1000} s`;
}

/** Whether it was the command that went past a limit, and not the sandbox that failed. */
export function isExcess(reason: string): boolean {
  return /^the command (?:did not finish within|(?:used|ran|printed) more than) /.test(reason);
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
