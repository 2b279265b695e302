import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { isWithin } from "../../core/model/paths.js";
import { holdsSecrets } from "../../core/model/secret-files.js";
import { isInstalled, isSourceFile, isTestFile } from "../../core/model/source-files.js";
import { listEntries } from "../../platform/sandbox/exposure.js";

const MAX_ENTRIES = 50_000;
const MAX_TEXT_BYTES = 1024 * 1024;

/** The project's own files as they are on disk, by absolute path. Links and installed packages are left out. */
export class SourceTree {
  readonly sources: string[] = [];
  /** Test code, and the data that it reads. */
  readonly tests: string[] = [];

  constructor(readonly root: string) {
    const folders = [root];
    let seen = 0;
    for (const folder of folders) {
      for (const entry of seen < MAX_ENTRIES ? listEntries(folder) : []) {
        const path = join(folder, entry.name);
        seen++;
        if (entry.name.startsWith(".") || isInstalled(entry.name)) continue;
        if (entry.isDirectory()) folders.push(path);
        if (entry.isFile() && isSourceFile(path)) this.sources.push(path);
        const name = relative(root, path);
        if (entry.isFile() && isTestFile(name) && !holdsSecrets(name)) this.tests.push(path);
      }
    }
  }

  /** Whether the path is one of the project's source files or scripts. */
  holdsCode(path: string): boolean {
    if (!isWithin(this.root, path) || isInstalled(relative(this.root, path)) || !existsSync(path)) return false;
    if (!isWithin(realpathSync(this.root), realpathSync(path)) || !statSync(path).isFile()) return false;
    return isSourceFile(path) || (readText(path)?.startsWith("#!") ?? false);
  }
}

/** Null for anything but a text file of a size that a person could have written. */
export function readText(path: string): string | null {
  if (!existsSync(path)) return null;
  const stats = statSync(path);
  const text = stats.isFile() && stats.size <= MAX_TEXT_BYTES ? readFileSync(path, "utf8") : "\0";
  return text.includes("\0") ? null : text;
}
