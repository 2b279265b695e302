import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { constants } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { onExit } from "signal-exit";
import { systemCodeOf } from "../model/errors.js";
import type { Machine } from "../model/machine.js";
import { clipMiddle } from "../model/text.js";
import type { SandboxJob, SandboxOutcome } from "./sandbox.js";

const KEPT_OUTPUT = 512 * 1024;

export interface Launch {
  /** The sandbox's own command line, given the words that it must run inside. */
  wrap(inner: readonly string[]): readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly cwd?: string;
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

/** Starts a sandbox and runs the job in it, under the time limit. Nothing that it started outlives the call. */
export function launch(job: SandboxJob, machine: Machine, { wrap, env, cwd }: Launch): Promise<SandboxOutcome> {
  // Printed from inside, which tells a sandbox that never started from a command that failed.
  const started = randomUUID();
  const inner = ["/bin/sh", "-c", 'printf %s "$0"; exec "$@" 2>&1', started, shellOf(machine), "-c", job.command];
  const [program, ...args] = wrap(inner) as [string, ...string[]];
  const child = spawn(program, args, { env, cwd, detached: true, stdio: ["ignore", "pipe", "pipe"] });

  let output = "";
  let complaints = "";
  const append = (text: string, more: string): string =>
    text.length + more.length > 2 * KEPT_OUTPUT ? clipMiddle(text + more, KEPT_OUTPUT) : text + more;
  child.stdout.setEncoding("utf8").on("data", (more: string) => {
    output = append(output, more);
  });
  child.stderr.setEncoding("utf8").on("data", (more: string) => {
    complaints = append(complaints, more);
  });

  return new Promise((resolve) => {
    const stop = (): void => killGroup(child.pid);
    const finish = (outcome: SandboxOutcome): void => {
      clearTimeout(timer);
      forgetExit();
      resolve(outcome);
    };
    const timer = setTimeout(() => {
      stop();
      child.stdout.destroy();
      child.stderr.destroy();
      finish({ ran: false, reason: `the command did not finish within ${job.timeoutMs / 1000} s` });
    }, job.timeoutMs);
    const forgetExit = onExit(stop);
    child.on("exit", stop);
    child.on("error", (error) => finish({ ran: false, reason: `the sandbox did not start (${error.message})` }));
    child.on("close", (code, signal) => {
      const exitCode = code ?? 128 + constants.signals[signal ?? "SIGKILL"];
      if (output.startsWith(started)) finish({ ran: true, exitCode, output: output.slice(started.length) });
      else finish({ ran: false, reason: `the sandbox did not start (${(complaints || output).trim()})` });
    });
  });
}

function killGroup(pid: number | undefined): void {
  if (pid === undefined) return;
  try {
    process.kill(-pid, "SIGKILL");
  } catch (error) {
    // The group has already ended. macOS says EPERM where only zombies are left.
    if (systemCodeOf(error) !== "ESRCH" && systemCodeOf(error) !== "EPERM") throw error;
  }
}
