import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "pathe";
import { fallBackOn } from "../../core/model/errors.js";
import type { ProjectFiles } from "../../core/model/project-files.js";
import { isInstalled } from "../../core/model/source-files.js";
import { readSmallText, resolveLinks } from "./files.js";

const MAX_SCRIPT_BYTES = 1024 * 1024;
const MAX_FOLDERS = 20_000;

/** The file system, for the pure code that judges commands. */
export const PROJECT_FILES: ProjectFiles = {
  read: (path) =>
    unlessNoPath(path, null, () => {
      const stats = statSync(path);
      return stats.isFile() && stats.size <= MAX_SCRIPT_BYTES ? (readSmallText(path) ?? "") : null;
    }),
  exists: existsSync,
  foldersHolding,
  resolveLinks: (path) => unlessNoPath(path, path, () => resolveLinks(path)),
};

/** Hidden folders and installed packages are not searched. */
function foldersHolding(project: string, paths: readonly string[]): string[] | null {
  const folders = ["."];
  for (const folder of folders) {
    if (folders.length > MAX_FOLDERS) return null;
    const full = join(project, folder);
    for (const entry of unlessNoPath(full, [], () => readdirSync(full, { withFileTypes: true })))
      if (entry.isDirectory() && !entry.name.startsWith(".") && !isInstalled(entry.name))
        folders.push(join(folder, entry.name));
  }
  return folders.filter((folder) => paths.some((path) => existsSync(join(project, folder, path))));
}

/** Gives the fallback for a word of a command that is no usable path: missing, too long, or below a file. */
export function unlessNoPath<Result>(path: string, fallback: Result, look: () => Result): Result {
  if (path.includes("\0")) return fallback;
  return fallBackOn(["ENOENT", "ENOTDIR", "ENAMETOOLONG", "EACCES", "ELOOP"], fallback, look);
}
