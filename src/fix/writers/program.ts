import { spawn } from "node:child_process";
import { onExit } from "signal-exit";
import type { ProgramResult } from "../../clients/shared/writer.js";
import { FlywheelError, systemCodeOf } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import { failed } from "../../core/model/writer-errors.js";
import { findProgram, killGroup } from "../../platform/sandbox/process.js";

/** Codex's catalogue of models is the longest thing that we read. */
const MAX_OUTPUT = 8 * 1024 * 1024;
const KEPT_COMPLAINTS = 16 * 1024;

export interface Run {
  readonly writer: string;
  readonly words: readonly [program: string, ...args: string[]];
  readonly input?: string;
  readonly folder: string;
  readonly env: Machine["env"];
  readonly signal: AbortSignal;
}

export function clientPath(name: string, machine: Machine): string {
  const path = findProgram(name, machine);
  if (path) return path;
  const remedy = "Install it and sign in, or choose another writer with --llm.";
  throw new FlywheelError("unavailable", `\`${name}\` is not on the PATH.`, remedy);
}

/** Runs a writer's program to its end. Its whole process group is ended with it, on an abort and on Ctrl-C. */
export function runProgram({
  writer,
  words: [program, ...args],
  input = "",
  folder,
  env,
  signal,
}: Run): Promise<ProgramResult> {
  signal.throwIfAborted();
  const child = spawn(program, args, { cwd: folder, env: { ...env, PWD: folder }, detached: true });
  const stop = (): void => killGroup(child.pid);
  const forgetExit = onExit(stop);
  let stdout = "";
  let stderr = "";

  return new Promise<ProgramResult>((resolve, reject) => {
    const giveUp = (reason: unknown): void => {
      stop();
      for (const stream of child.stdio) stream?.destroy();
      reject(reason);
    };
    const fail = (said: string): void => giveUp(failed(writer, said, "Check that the program works by itself."));
    signal.addEventListener("abort", () => giveUp(signal.reason));
    child.stdout.setEncoding("utf8").on("data", (more: string) => {
      stdout += more;
      if (stdout.length > MAX_OUTPUT) fail(`it printed more than ${MAX_OUTPUT / 2 ** 20} MiB`);
    });
    child.stderr.setEncoding("utf8").on("data", (more: string) => {
      stderr = (stderr + more).slice(-KEPT_COMPLAINTS);
    });
    // A program may answer, or fail, without reading all of its input.
    child.stdin.on("error", (error) => systemCodeOf(error) === "EPIPE" || fail(error.message)).end(input);
    child.on("error", (error) => fail(error.message));
    child.on("exit", stop);
    child.on("close", (exitCode) => resolve({ exitCode, stdout, stderr }));
  }).finally(forgetExit);
}
