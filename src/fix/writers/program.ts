import type { ProgramResult } from "../../clients/shared/writer.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import { failed } from "../../core/model/writer-errors.js";
import { findProgram, startProcess } from "../../platform/system/process.js";

/** The longest output that we read is Codex's list of models. */
const MAX_OUTPUT = 8 * 1024 * 1024;
const KEPT_STDERR = 16 * 1024;

export interface WriterProgram {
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

/** Runs a writer's program to its end. */
export async function runProgram(program: WriterProgram): Promise<ProgramResult> {
  const { writer, words, input = "", folder, signal } = program;
  signal.throwIfAborted();
  const env = { ...program.env, PWD: folder };
  const { ended, output } = startProcess(words, { cwd: folder, env, input, maxOutputBytes: MAX_OUTPUT, signal });
  const end = await ended;
  if (end.cause === "exit")
    return { exitCode: end.exitCode, stdout: output.stdout, stderr: output.stderr.slice(-KEPT_STDERR) };
  if (end.cause === "stopped") throw signal.reason;
  const fault = end.cause === "error" ? end.error.message : `it printed more than ${MAX_OUTPUT / 2 ** 20} MiB`;
  throw failed(writer, fault, "Check that the program works by itself.");
}
