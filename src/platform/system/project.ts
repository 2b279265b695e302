import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { fallBackOn, UNREADABLE } from "../../core/model/errors.js";

/** Where clients and people keep worktrees inside the main checkout. Those are often gone before they are read. */
const NESTED_WORKTREE = /(?<=.)[\\/](?:\.(?:claude|gemini)[\\/]|\.)worktrees[\\/].+$/;

/**
 * The project that a directory belongs to: its repository, and for a worktree the main one. A directory that is in no
 * repository on this machine stands for itself, unless its path shows it to be a worktree.
 */
export function findProject(directory: string, userHome: string): string {
  const checkout = findCheckout(directory, userHome);
  if (checkout !== null) return readMainCheckout(join(checkout, ".git")) ?? checkout;
  const outer = directory.replace(NESTED_WORKTREE, "");
  // A home, or a folder here that is no repository, may hold the worktrees of many.
  return outer === homeAround(outer) || existsSync(outer) ? directory : outer;
}

/** The home folder that a path lies in, going by its spelling, on whichever machine it was recorded. */
export function homeAround(path: string): string | null {
  return /^(?:[A-Za-z]:)?[\\/](?:home|Users)[\\/][^\\/]+/.exec(path)?.[0] ?? null;
}

/** The nearest folder with a `.git`. A repository of dotfiles in the home folder does not count. */
export function findCheckout(directory: string, userHome: string): string | null {
  if (!isAbsolute(directory)) return null;
  for (let folder = directory; folder !== userHome && folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return folder;
  }
  return null;
}

/** In a worktree, `.git` is a file that points into the main checkout. The hook asks before each command, so git is not started. */
function readMainCheckout(marker: string): string | null {
  // Somebody else's checkout, or one that has just gone, stands for itself.
  const text = fallBackOn(UNREADABLE, "", () => (statSync(marker).isFile() ? readFileSync(marker, "utf8") : ""));
  const main = /^gitdir: (.*)[\\/]\.git[\\/]worktrees[\\/]/.exec(text)?.[1];
  return main === undefined ? null : resolve(dirname(marker), main);
}
