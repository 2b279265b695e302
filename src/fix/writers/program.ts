import { isAbsolute, resolve } from "node:path";
import { quote } from "shell-quote";
import { forEachChild, parse, type SyntaxNode, type Word } from "unbash";
import { describeEnd, type ProgramResult } from "../../clients/shared/writer.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import { failed } from "../../core/model/writer-errors.js";
import { isFile } from "../../platform/system/files.js";
import { findProgram, startProcess } from "../../platform/system/process.js";
import type { Writer } from "./writer.js";

/** The longest output that we read is Codex's list of models. */
const MAX_OUTPUT = 8 * 1024 * 1024;
const KEPT_STDERR = 16 * 1024;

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
 * The command may start an agent on a brief that holds untrusted text, so it runs in an empty folder and not in the
 * user's project. There `node writer.mjs` would not find its file, so each word that names one gets the full path.
 */
function withAbsolutePaths(folder: string, command: string): string {
  const files = wordsUnder(parse(command)).filter(
    ({ value }) => /[./]/.test(value) && !isAbsolute(value) && isFile(resolve(folder, value)),
  );
  return files
    .sort((a, b) => b.pos - a.pos)
    .reduce(
      (text, { value, pos, end }) => text.slice(0, pos) + quote([resolve(folder, value)]) + text.slice(end),
      command,
    );
}

/** A script in backquotes with escapes has a `source` of its own, so its positions are not the command's. */
function wordsUnder(node: SyntaxNode): Word[] {
  if (node.type === "Script" && node.source !== undefined) return [];
  const words = node.type === "Word" ? [node] : [];
  forEachChild(node, (child) => words.push(...wordsUnder(child)));
  return words;
}
