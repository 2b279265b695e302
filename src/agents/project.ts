import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";

/**
 * The project that a directory belongs to: its repository, and for a worktree the main one. A directory that is in no
 * repository, or not on this machine, stands for itself. A repository of dotfiles in the home folder is no project.
 */
export function projectOf(directory: string, userHome: string): string {
  if (!isAbsolute(directory) || !existsSync(directory)) return directory;
  for (let folder = directory; folder !== userHome && folder !== dirname(folder); folder = dirname(folder)) {
    const marker = join(folder, ".git");
    if (existsSync(marker)) return mainCheckoutOf(marker) ?? folder;
  }
  return directory;
}

/** In a worktree, `.git` is a file that points into the main checkout. */
function mainCheckoutOf(marker: string): string | null {
  if (!statSync(marker).isFile()) return null;
  const main = /^gitdir: (.*)[\\/]\.git[\\/]worktrees[\\/]/.exec(readFileSync(marker, "utf8"))?.[1];
  return main === undefined ? null : resolve(dirname(marker), main);
}
