import { basename, dirname, join } from "pathe";
import { foldersAround } from "../../core/model/paths.js";
import { homeAround } from "../../platform/system/project.js";

/** How the path of a worktree that is gone tells its repository. Every path here has forward slashes. */

export interface Repositories {
  has(path: string): boolean;
  /** Those that go by this name in a folder of worktrees. */
  named(name: string): readonly string[];
}

/** `shop.worktrees`, `shop-worktrees`, `shop__worktrees`. */
const OWN_FOLDER = /^([^.].*?)[._-]+(?:worktrees?|wt)$/;
/** `worktrees`, `.claude-worktrees`, `.copilot/copilot-worktrees`, `conductor/workspaces`. */
const SHARED_FOLDER = /\/(?:(?:\.[^/]*(?:\/[^/]+-)?)?worktrees?|\.?wt|conductor\/workspaces)$/;
/** These put an id first, and the repository's name second. */
const ID_FIRST = /\/(?:\.codex|\.?vibe-kanban)\/worktrees$/;
const HOST = /^[\w-]+\.(?:com|org)$/;
const TRUNKS = /^(?:main|master|trunk|develop)$/;

/** `branches` are those that sessions there began on. Null unless exactly one repository fits. */
export function repositoryOfWorktree(path: string, branches: readonly string[], known: Repositories): string | null {
  for (const folder of foldersAround(path).toReversed()) {
    const inside = path
      .slice(folder.length + 1)
      .split("/")
      .filter(Boolean);
    const found =
      (inside.length > 0 && (besideOwnFolder(folder, known) ?? namedInSharedFolder(folder, inside, known))) ||
      besideBranchFolder(folder, branches, known);
    if (found) return found;
  }
  return null;
}

export function isInWorktreeFolder(path: string): boolean {
  return foldersAround(dirname(path)).some((folder) => SHARED_FOLDER.test(folder) || OWN_FOLDER.test(basename(folder)));
}

function besideOwnFolder(folder: string, known: Repositories): string | null {
  return sibling(folder, OWN_FOLDER.exec(basename(folder))?.[1], known);
}

function namedInSharedFolder(folder: string, inside: readonly string[], known: Repositories): string | null {
  if (!SHARED_FOLDER.test(folder)) return null;
  // Elsewhere the last name is the worktree's own, which may happen to be some repository's too.
  const name = ID_FIRST.test(folder) ? inside[1] : inside.slice(0, -1)[HOST.test(inside[0] ?? "") ? 2 : 0];
  if (name === undefined) return null;
  const home = homeAround(folder);
  const [only, another] = known.named(name).filter((each) => home === null || (homeAround(each) ?? home) === home);
  const candidates = new Set([sibling(folder, name, known), only, another].flatMap((each) => each ?? []));
  return candidates.size === 1 ? ([...candidates][0] as string) : null;
}

/** `shop-login` beside `shop` is as likely a repository of its own, unless it is named after its branch. */
function besideBranchFolder(folder: string, branches: readonly string[], known: Repositories): string | null {
  if (branches.some((branch) => TRUNKS.test(branch))) return null;
  const name = basename(folder);
  const slugs = new Set(branches.map(slugOf));
  for (const { index } of [...name.matchAll(/[._-]+/g)].toReversed()) {
    const isNamedAfterBranch = slugs.has(slugOf(name)) || slugs.has(slugOf(name.slice(index)));
    const found = isNamedAfterBranch && sibling(folder, name.slice(0, index), known);
    if (found) return found;
  }
  return null;
}

function sibling(folder: string, name: string | undefined, known: Repositories): string | null {
  const path = name ? join(dirname(folder), name) : null;
  return path !== null && known.has(path) ? path : null;
}

function slugOf(name: string): string {
  return name.replace(/^[._-]+/, "").replace(/[/._-]+/g, "-");
}
