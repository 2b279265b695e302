import { existsSync } from "node:fs";
import { basename, dirname, join } from "pathe";
import { groupBy } from "../../core/model/collections.js";
import type { Machine } from "../../core/model/machine.js";
import { foldersAround, withForwardSlashes } from "../../core/model/paths.js";
import type { Store } from "../../platform/store/store.js";
import { EVERYTHING } from "../../platform/store/tables/selection.js";
import { readWorktrees } from "../../platform/system/checkout.js";
import { readIfReadable } from "../../platform/system/files.js";
import { findCheckout, homeAround } from "../../platform/system/project.js";
import { eraseEpisodes } from "./forgotten.js";

/** Moves the episodes of worktrees that were gone when they were read to their repositories. */
export function attributeWorktrees(store: Store, machine: Machine): void {
  const moves = findMoves(store.sessions.branchesByProject(), machine);
  if (moves.length === 0) return;
  store.transaction(() => {
    for (const [worktree, repository] of moves) {
      if (store.forgotten.covers({ project: repository })) forgetProject(store, worktree);
      else store.sessions.moveProject(worktree, repository);
    }
  });
}

function forgetProject(store: Store, project: string): void {
  store.forgotten.add("project", [project]);
  eraseEpisodes(store, [...store.episodes.select({ ...EVERYTHING, projects: [project] })]);
}

function findMoves(projects: Map<string, string[]>, machine: Machine): [worktree: string, repository: string][] {
  const { userHome } = machine;
  const missing = [...projects].filter(([project]) => findCheckout(project, userHome) === null);
  if (missing.length === 0) return [];
  // A project that is not on this machine may be a repository on another.
  const mayBeRepository = (path: string): boolean =>
    path !== userHome &&
    path !== homeAround(path) &&
    (isCheckout(path) || !(existsSync(path) || isInWorktreeFolder(path)));
  const asStored = new Map([...projects.keys()].map((project) => [withForwardSlashes(project), project]));
  const repositories = [...asStored.keys()].filter(mayBeRepository);
  const byName = groupBy(repositories.flatMap(readNames), ([name]) => name);
  const listed = new Map(repositories.flatMap((repository) => listWorktrees(repository, machine)));
  const known: Repositories = {
    has: (path) => (asStored.has(path) ? mayBeRepository(path) : isCheckout(path)),
    named: (name) => byName.get(name)?.map(([, path]) => path) ?? [],
  };

  return missing.flatMap(([project, branches]) => {
    const path = withForwardSlashes(project);
    const repository =
      foldersAround(path).flatMap((folder) => listed.get(folder) ?? [])[0] ??
      repositoryOfWorktree(path, branches, known);
    return repository === null ? [] : [[project, asStored.get(repository) ?? repository]];
  });
}

function isCheckout(path: string): boolean {
  return existsSync(join(path, ".git"));
}

/** OpenCode files worktrees under an id, which it keeps in the repository. */
function readNames(repository: string): [name: string, repository: string][] {
  const id = new TextDecoder().decode(readIfReadable(join(repository, ".git/opencode")) ?? undefined).trim();
  return [basename(repository), ...(id ? [id] : [])].map((name) => [name, repository]);
}

/** Git is started only for a repository that has worktrees. */
function listWorktrees(repository: string, machine: Machine): [worktree: string, repository: string][] {
  const worktrees = existsSync(join(repository, ".git/worktrees")) ? readWorktrees(repository, machine) : [];
  return worktrees.map((worktree) => [worktree, repository]);
}

/** The known repositories, by paths with forward slashes. */
interface Repositories {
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

/** Infers a deleted worktree's repository from its path. `branches` are those that sessions there began on. Null unless exactly one repository fits. */
function repositoryOfWorktree(path: string, branches: readonly string[], known: Repositories): string | null {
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

function isInWorktreeFolder(path: string): boolean {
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
