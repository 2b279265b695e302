import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { quote } from "shell-quote";
import { describeEnd, type ProgramResult } from "../../clients/shared/writer.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import { failed } from "../../core/model/writer-errors.js";
import { findProgram, startProcess } from "../../platform/system/process.js";
import type { Writer } from "./writer.js";

/** The longest output that we read is Codex's list of models. */
const MAX_OUTPUT = 8 * 1024 * 1024;
const KEPT_STDERR = 16 * 1024;
const WORD = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\;|&<>()])+/gs;
const RELATIVE_PATH = /^(["']?)((?![/-])[\p{L}\p{N}_ ./-]{1,200})\1$/u;

interface WriterProgram {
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

/** Pipes the brief to the user's own shell command. */
export function commandWriter(command: string, model: string | undefined, { env }: Machine): Writer {
  const words = ["/bin/sh", "-c", withAbsolutePaths(process.cwd(), command)] as const;
  return {
    name: "command",
    model,
    async write({ brief, folder, signal }) {
      const ended = await runProgram({ writer: "command", words, input: brief, folder, env, signal });
      if (ended.exitCode === 0) return ended.stdout;
      const remedy =
        "It must read the brief on standard input, print the reply and exit 0. It runs in an empty folder.";
      throw failed("command", describeEnd(ended), remedy);
    },
  };
}

/**
 * Makes the paths of existing files absolute. The command runs in an empty folder,
 * where `node writer.mjs` would not find the file that the user meant.
 */
function withAbsolutePaths(folder: string, command: string): string {
  const hereDocument = command.indexOf("<<");
  return command.replace(WORD, (word, offset: number) => {
    const path = RELATIVE_PATH.exec(word)?.[2] ?? "";
    if (!/[./]/.test(path) || (hereDocument >= 0 && offset > hereDocument)) return word;
    const full = resolve(folder, path);
    return existsSync(full) && statSync(full).isFile() ? quote([full]) : word;
  });
}
