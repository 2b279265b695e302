import { accessSync, constants, existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import type { GuardRule } from "../../../core/model/correction.js";
import { fallBackOn } from "../../../core/model/errors.js";
import { rootOf } from "../../../core/model/fix.js";
import { mistakesIn } from "../../../core/shell/guard.js";
import { directoryOf, MAX_COMMAND_LENGTH, parseCommandLine } from "../../../core/shell/parse.js";
import type { GuardFile } from "../../../platform/home/guards.js";

interface GuardedCall {
  readonly command: string;
  /** Where the command starts, if the client says. */
  readonly directory: string | null;
  readonly cwd: string | null;
  readonly project: string | null;
}

/** The first of the guards that stops the call. */
export function findGuard(guards: readonly GuardFile[], call: GuardedCall): GuardFile | undefined {
  const { command, directory, cwd, project } = call;
  if (command.length > MAX_COMMAND_LENGTH) return undefined;
  const line = parseCommandLine(command);
  return guards.find(({ correction, scope }) =>
    mistakesIn(correction, line, { directory, project: rootOf(scope, project) }).some(
      (mistake) => !hasWhatItLacked(correction, directoryOf(mistake, directory ?? cwd), process.env.PATH ?? ""),
    ),
  );
}

/** Whether the command now has what it lacked: the program is installed, the script executable, or the file there. */
function hasWhatItLacked({ command, lacks }: GuardRule, directory: string | null, path: string): boolean {
  const [word = ""] = command;
  if (lacks === "file") return directory !== null && existsSync(resolve(directory, command.at(-1) ?? ""));
  if (lacks === "permission") return directory !== null && isExecutable(resolve(directory, word));
  return lacks === "program" && path.split(delimiter).some((folder) => existsSync(join(folder, word)));
}

function isExecutable(file: string): boolean {
  return fallBackOn(["EACCES", "ENOENT", "ENOTDIR"], false, () => {
    accessSync(file, constants.X_OK);
    return true;
  });
}
