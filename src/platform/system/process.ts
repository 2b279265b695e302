import { type ChildProcessByStdio, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { onExit } from "signal-exit";
import { fallBackOn, systemCodeOf } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import { clipMiddle } from "../../core/model/text.js";

export interface ProcessOptions {
  readonly env: Machine["env"];
  readonly cwd?: string | undefined;
  /** Its standard input: a text, or an open file's descriptor. */
  readonly input: string | number;
  /** It is killed once both of its streams together have printed more. */
  readonly maxOutputBytes: number;
  /** A stream that grows to twice this many characters is cut back to it, in the middle. By default all is kept. */
  readonly keptCharacters?: number;
  readonly signal?: AbortSignal | undefined;
}

export type ProcessEnd =
  | { readonly cause: "exit"; readonly exitCode: number | null; readonly signal: NodeJS.Signals | null }
  | { readonly cause: "error"; readonly error: Error }
  | { readonly cause: "stopped" | "output_limit" };

export interface RunningProcess {
  readonly pid: number | undefined;
  /** What it has printed so far. */
  readonly output: { readonly stdout: string; readonly stderr: string };
  readonly ended: Promise<ProcessEnd>;
  stop(): void;
}

/** Starts a program in a process group of its own. The whole group is killed when it ends or is stopped, and on Ctrl-C. */
export function startProcess([program, ...args]: readonly string[], options: ProcessOptions): RunningProcess {
  const { env, cwd, input, maxOutputBytes, keptCharacters = maxOutputBytes, signal } = options;
  const stdin = typeof input === "number" ? input : "pipe";
  const child = spawn(program as string, args, { env, cwd, detached: true, stdio: [stdin, "pipe", "pipe"] });
  const streams = child as ChildProcessByStdio<Writable | null, Readable, Readable>;
  const kill = (): void => killGroup(child.pid);
  const forgetExit = onExit(kill);

  let settle: (end: ProcessEnd) => void;
  const ended = new Promise<ProcessEnd>((resolve) => {
    settle = resolve;
  });
  const finish = (end: ProcessEnd): void => {
    forgetExit();
    signal?.removeEventListener("abort", stop);
    settle(end);
  };
  const cutShort = (end: ProcessEnd): void => {
    kill();
    // A process that has left the group may hold the pipes open.
    for (const stream of child.stdio) stream?.destroy();
    finish(end);
  };
  const stop = (): void => cutShort({ cause: "stopped" });
  signal?.addEventListener("abort", stop);

  const output = { stdout: "", stderr: "" };
  let printed = 0;
  for (const name of ["stdout", "stderr"] as const) {
    streams[name].setEncoding("utf8").on("data", (more: string) => {
      const text = output[name] + more;
      output[name] = text.length > 2 * keptCharacters ? clipMiddle(text, keptCharacters) : text;
      printed += Buffer.byteLength(more);
      if (printed > maxOutputBytes) cutShort({ cause: "output_limit" });
    });
  }
  // A program may answer, or fail, without reading all of its input.
  streams.stdin
    ?.on("error", (error) => systemCodeOf(error) === "EPIPE" || cutShort({ cause: "error", error }))
    .end(input);
  child.on("error", (error) => cutShort({ cause: "error", error }));
  child.on("exit", kill);
  child.on("close", (exitCode, signal) => finish({ cause: "exit", exitCode, signal }));
  return { pid: child.pid, output, ended, stop };
}

export function pathFolders({ env }: Machine): string[] {
  return (env.PATH ?? "").split(delimiter).filter(isAbsolute);
}

export function findProgram(name: string, machine: Machine): string | null {
  const candidates = pathFolders(machine).map((folder) => join(folder, name));
  return candidates.find(existsSync) ?? null;
}

function killGroup(pid: number | undefined): void {
  // The group may have ended already. macOS says EPERM where only zombies are left.
  if (pid !== undefined) fallBackOn(["ESRCH", "EPERM"], false, () => process.kill(-pid, "SIGKILL"));
}
