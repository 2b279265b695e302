import { existsSync } from "node:fs";
import { basename, join } from "pathe";
import { groupBy } from "../../core/model/collections.js";
import type { Machine } from "../../core/model/machine.js";
import { foldersAround, withForwardSlashes } from "../../core/model/paths.js";
import { EVERYTHING } from "../../platform/store/selection.js";
import type { Store } from "../../platform/store/store.js";
import { readWorktrees } from "../../platform/system/checkout.js";
import { readIfReadable } from "../../platform/system/files.js";
import { checkoutOf, homeAround } from "../../platform/system/project.js";
import { expel } from "./forgotten.js";
import { isInWorktreeFolder, type Repositories, repositoryOfWorktree } from "./worktree-layouts.js";

/** Moves the episodes of worktrees that were gone when they were read to their repositories. */
export function attributeWorktrees(store: Store, machine: Machine): void {
  const moves = movesAmong(store.attribution.branchesByProject(), machine);
  if (moves.length === 0) return;
  store.transaction(() => {
    for (const [worktree, repository] of moves) {
      if (store.forgotten.covers({ project: repository })) forgetProject(store, worktree);
      else store.attribution.moveProject(worktree, repository);
    }
  });
}

function forgetProject(store: Store, project: string): void {
  store.forgotten.add("project", [project]);
  expel(store, [...store.episodes.select({ ...EVERYTHING, projects: [project] })]);
}

function movesAmong(projects: Map<string, string[]>, machine: Machine): [worktree: string, repository: string][] {
  const { userHome } = machine;
  const strays = [...projects].filter(([project]) => checkoutOf(project, userHome) === null);
  if (strays.length === 0) return [];
  // A project that is not on this machine may be a repository on another.
  const mayBeRepository = (path: string): boolean =>
    path !== userHome &&
    path !== homeAround(path) &&
    (isCheckout(path) || !(existsSync(path) || isInWorktreeFolder(path)));
  const asStored = new Map([...projects.keys()].map((project) => [withForwardSlashes(project), project]));
  const repositories = [...asStored.keys()].filter(mayBeRepository);
  const byName = groupBy(repositories.flatMap(namesOf), ([name]) => name);
  const listed = new Map(repositories.flatMap((repository) => listedWorktreesOf(repository, machine)));
  const known: Repositories = {
    has: (path) => (asStored.has(path) ? mayBeRepository(path) : isCheckout(path)),
    named: (name) => byName.get(name)?.map(([, path]) => path) ?? [],
  };

  return strays.flatMap(([project, branches]) => {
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
function namesOf(repository: string): [name: string, repository: string][] {
  const id = new TextDecoder().decode(readIfReadable(join(repository, ".git/opencode")) ?? undefined).trim();
  return [basename(repository), ...(id ? [id] : [])].map((name) => [name, repository]);
}

/** Git is started only for a repository that has worktrees. */
function listedWorktreesOf(repository: string, machine: Machine): [worktree: string, repository: string][] {
  const worktrees = existsSync(join(repository, ".git/worktrees")) ? readWorktrees(repository, machine) : [];
  return worktrees.map((worktree) => [worktree, repository]);
}
