import { readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Checkout } from "../../core/model/episode.js";
import { isMissingFile, systemCodeOf } from "../../core/model/errors.js";

/** Reads an ordinary checkout's files, since starting git is most of what a hook costs. Null means: ask git. */

const COMMIT = /^(?:[\da-f]{40}|[\da-f]{64})$/;
/** Any other could be a short form that the user's own configuration expands. */
const FULL_ADDRESS = /^(?:[a-z+]+:\/\/|[\w.-]+@)[\w@:/.~%-]+$/;

export function headInFiles(checkout: string): Checkout | null {
  const folders = gitFoldersOf(checkout);
  const head = folders && textOf(join(folders.own, "HEAD"));
  if (!head) return null;
  if (COMMIT.test(head)) return { commit: head, branch: null };
  const branch = /^ref: refs\/heads\/(.+)$/.exec(head)?.[1];
  if (branch === undefined) return null;
  // A new repository has neither, and nor has one that keeps a reftable.
  const commit = textOf(join(folders.common, "refs/heads", branch)) ?? packed(folders.common, branch) ?? "";
  return COMMIT.test(commit) ? { commit, branch } : null;
}

/** In the order of the remotes' names, as git gives them. */
export function remoteAddressesInFiles(checkout: string): string[] | null {
  const folders = gitFoldersOf(checkout);
  const config = folders && textOf(join(folders.common, "config"));
  if (config === null || /^\s*\[(?:include|url)|worktreeConfig/im.test(config)) return null;
  const remotes = config.split(/^\s*\[/m).filter((section) => /^remote\b/i.test(section));
  const addresses = remotes
    .sort()
    .flatMap((section) =>
      [...section.matchAll(/\b(?:push)?url[ \t]*=(.*)/gi)].map(([, address = ""]) => address.trim()),
    );
  return addresses.every((address) => FULL_ADDRESS.test(address)) && !/^\s*[#;]/m.test(config) ? addresses : null;
}

/** A worktree has a head of its own, and shares the rest. */
function gitFoldersOf(checkout: string): { own: string; common: string } | null {
  const marker = join(checkout, ".git");
  if (statSync(marker, { throwIfNoEntry: false })?.isDirectory()) return { own: marker, common: marker };
  const target = /^gitdir: (.+)$/.exec(textOf(marker) ?? "")?.[1];
  if (target === undefined) return null;
  const own = resolve(checkout, target);
  return { own, common: resolve(own, textOf(join(own, "commondir")) ?? ".") };
}

function packed(folder: string, branch: string): string | null {
  const references = `${textOf(join(folder, "packed-refs"))}\n`;
  const end = references.indexOf(` refs/heads/${branch}\n`);
  return end < 0 ? null : references.slice(references.lastIndexOf("\n", end) + 1, end);
}

function textOf(path: string): string | null {
  try {
    return readFileSync(path, "utf8").trim();
  } catch (error) {
    if (isMissingFile(error) || ["EACCES", "EISDIR"].includes(systemCodeOf(error) ?? "")) return null;
    throw error;
  }
}
