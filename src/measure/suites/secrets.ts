import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { distinct } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import { foldersAround } from "../../core/model/paths.js";
import { findToolchains, listEntries } from "../../platform/sandbox/exposure.js";
import { resolveFolder } from "./fields.js";
import { findSuite, TASKS_FILE } from "./find.js";
import { readTasks, type WrittenTask } from "./format.js";

/** The files and folders that hold suites' checks, which no agent may read. */

/** Where people put files of their own among the system's, which every sandbox shows. */
const LOCAL_SYSTEM_FOLDER = "/usr/local";
const SEARCH_DEPTH = 4;

export function listCheckFiles(tasks: readonly WrittenTask[], files: readonly string[]): string[] {
  const folders = tasks.flatMap((task) => (typeof task.hidden === "string" ? resolveFolder(task, task.hidden) : []));
  return distinct([...files.map((file) => realpathSync(file)), ...folders]);
}

/** A suite's files of tasks and hidden folders, and the `.git` of any repository that holds them. */
export function secretsOfSuite(where: string | undefined): string[] {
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
        return secretsOfSuite(file);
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
