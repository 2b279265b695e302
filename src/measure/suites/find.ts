import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { distinct } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import { foldersAround } from "../../core/model/paths.js";
import { findToolchains, listEntries } from "../../platform/sandbox/exposure.js";
import { packagePath } from "../../platform/system/package.js";
import { readTasks, resolveFolder, SUITE_LIMITS, type WrittenTask } from "./format.js";

/** Finds a suite on disk, and the files and folders that hold its checks, which no agent may read. */

const TASKS_FILE = /(?:^|\.)tasks\.toml$/;

/** The suite that ships with Flywheel, and its parts that can be asked for by name. */
const SHIPPED = new Map([
  ["default", ["default"]],
  ["easy", ["default", "easy"]],
  ["code", ["default", "code"]],
]);

/** Where people put files of their own among the system's, which every sandbox shows. */
const LOCAL_SYSTEM_FOLDER = "/usr/local";
const SEARCH_DEPTH = 4;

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

export function listCheckFiles(tasks: readonly WrittenTask[], files: readonly string[]): string[] {
  const folders = tasks.flatMap((task) => (typeof task.hidden === "string" ? resolveFolder(task, task.hidden) : []));
  return distinct([...files.map((file) => realpathSync(file)), ...folders]);
}

/** A suite's files of tasks and hidden folders, and the `.git` of any repository that holds them. */
export function findSuiteSecrets(where: string | undefined): string[] {
  const { files } = findSuite(where);
  const secrets = listCheckFiles(files.flatMap(readTasks), files);
  return distinct([
    ...secrets,
    ...secrets
      .flatMap(foldersAround)
      .map((folder) => join(folder, ".git"))
      .filter(existsSync),
  ]);
}

/**
 * The checks of the suites that lie where a sandbox would show them. A job says where its suite was when it was planned, but
 * a suite may have been moved since, or copied to a worker's machine.
 */
export function findExposedChecks(machine: Machine, lent: readonly string[] = []): string[] {
  const shown = [...findToolchains(machine), ...lent, LOCAL_SYSTEM_FOLDER];
  return shown
    .flatMap((folder) => searchTaskFiles(folder, SEARCH_DEPTH))
    .flatMap((file) => {
      try {
        return findSuiteSecrets(file);
      } catch (error) {
        // It is no suite that could be run as it is, but it may still hold the checks of one.
        if (error instanceof FlywheelError) return realpathSync(file);
        throw error;
      }
    });
}

function searchTaskFiles(folder: string, depth: number): string[] {
  return listEntries(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (!entry.isDirectory()) return entry.isFile() && TASKS_FILE.test(entry.name) ? path : [];
    return depth > 0 && !/^(?:\.git|node_modules|site-packages)$/.test(entry.name)
      ? searchTaskFiles(path, depth - 1)
      : [];
  });
}
