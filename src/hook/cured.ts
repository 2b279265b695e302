import { accessSync, constants, existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import type { GuardRule } from "../core/model/correction.js";
import { systemCodeOf } from "../core/model/errors.js";

/** Whether the command now has what it lacked: the program is installed, the script executable, or the file there. */
export function isCured({ command, lacks }: GuardRule, directory: string | null, path: string): boolean {
  const [word = ""] = command;
  if (lacks === "file") return directory !== null && existsSync(resolve(directory, command.at(-1) ?? ""));
  if (lacks === "permission") return directory !== null && isExecutable(resolve(directory, word));
  return lacks === "program" && path.split(delimiter).some((folder) => existsSync(join(folder, word)));
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch (error) {
    if (["EACCES", "ENOENT", "ENOTDIR"].includes(systemCodeOf(error) ?? "")) return false;
    throw error;
  }
}
