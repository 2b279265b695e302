import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { FlywheelError } from "../../core/model/errors.js";
import { packagePath } from "../../platform/system/package.js";
import { SUITE_LIMITS } from "./format.js";

export const TASKS_FILE = /(?:^|\.)tasks\.toml$/;

/** The suite that ships with Flywheel, and its parts that can be asked for by name. */
const SHIPPED = new Map([
  ["default", ["default"]],
  ["easy", ["default", "easy"]],
  ["code", ["default", "code"]],
]);

/** `where` is the name of a shipped suite, or else a folder or one file of tasks. A folder called `code` is `./code`. */
export function findSuite(where: string | undefined): { name: string; files: string[] } {
  const path = locate(where);
  const files = statSync(path).isDirectory() ? listTaskFiles(path, SUITE_LIMITS.depth) : [path];
  if (files.length === 0) {
    const remedy = "Write the tasks in tasks.toml or NAME.tasks.toml. docs/learning.md describes the format.";
    throw new FlywheelError("bad_input", `${path} holds no file of tasks.`, remedy);
  }
  return { name: basename(path).replace(/(?:\.tasks)?\.toml$/, ""), files };
}

function locate(where = "default"): string {
  const shipped = SHIPPED.get(where);
  if (shipped) return packagePath("suites", ...shipped);
  if (existsSync(where)) return resolve(where);
  const remedy = `Give a folder, a file of tasks, or one of: ${[...SHIPPED.keys()].join(", ")}.`;
  throw new FlywheelError("not_found", `There is no suite at ${where}.`, remedy);
}

function listTaskFiles(folder: string, depth: number): string[] {
  const entries = readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return depth > 0 ? listTaskFiles(path, depth - 1) : [];
    return TASKS_FILE.test(entry.name) ? [path] : [];
  });
}
