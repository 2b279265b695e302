import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { quote } from "shell-quote";
import { describeEnd } from "../../clients/shared/writer.js";
import type { Machine } from "../../core/model/machine.js";
import { failed } from "../../core/model/writer-errors.js";
import { runProgram } from "./program.js";
import type { Writer } from "./writer.js";

const WORD = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\;|&<>()])+/gs;
const RELATIVE_PATH = /^(["']?)((?![/-])[\p{L}\p{N}_ ./-]{1,200})\1$/u;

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
