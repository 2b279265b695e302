/** What git says of a checkout. Names are redacted, since they are stored. */

import { distinct } from "../../core/model/collections.js";
import type { Checkout, StartingCheckout } from "../../core/model/episode.js";
import type { Machine } from "../../core/model/machine.js";
import { safeHookName } from "../../core/redact/names.js";
import { askGit } from "./git.js";

/** The agent waits for the hook, and `git status` can take seconds in a large repository. */
const TIMEOUT_MS = 2_000;
const STATUS = "status --porcelain=v2 --branch --no-ahead-behind --untracked-files=no --ignore-submodules=dirty";
/** `scheme://user@host:port/owner/name`, or `user@host:owner/name`. */
const REMOTE = /^(?:[a-z+]+:\/\/(?:[^/]*@)?([^/:@]+)(?::\d+)?\/|(?:[^/:@]+@)?([^/:@]+):\/?)([\w.-]+\/[\w.-]+)\/?$/i;

/** If `git status` is too slow, only whether the checkout is dirty stays unknown. */
export function readCheckout(folder: string, machine: Machine): StartingCheckout {
  const status = ask(folder, STATUS, machine);
  const remotes = readRemotes(folder, machine);
  if (status === null) return { ...readHead(folder, machine), dirty: null, remotes };
  const commit = /^# branch\.oid ([\da-f]+)$/m.exec(status)?.[1] ?? null;
  const branch = /^# branch\.head (?!\(detached\)$)(.+)$/m.exec(status)?.[1] ?? null;
  return { commit, branch: safeHookName(branch), dirty: /^[^#\n]/m.test(status), remotes };
}

/** The commit and the branch alone, which is quick in a repository of any size. */
export function readHead(folder: string, machine: Machine): Checkout {
  // Before its first commit a branch has no revision, and only `symbolic-ref` names it.
  const answer =
    ask(folder, "rev-parse HEAD --symbolic-full-name HEAD", machine) ?? ask(folder, "symbolic-ref HEAD", machine) ?? "";
  const branch = /^refs\/heads\/(.+)$/m.exec(answer)?.[1] ?? null;
  return { commit: /^[\da-f]+$/m.exec(answer)?.[0] ?? null, branch: safeHookName(branch) };
}

export function readRemotes(folder: string, machine: Machine): string[] {
  const lines = ask(folder, "remote --verbose", machine)?.split("\n") ?? [];
  return distinct(lines.flatMap((line) => repositoryAt(line.split(/\s/)[1] ?? "") ?? []));
}

/** The folders of a repository's linked worktrees. Git lists one that was deleted until it is pruned. */
export function readWorktrees(repository: string, machine: Machine): string[] {
  const list = ask(repository, "worktree list --porcelain", machine) ?? "";
  return [...list.matchAll(/^worktree (.+)$/gm)].slice(1).map(([, folder]) => folder as string);
}

/** A remote's address as `host/owner/name`, in lower case and without any credentials. */
export function repositoryAt(address: string): string | null {
  const [, host, sshHost, path] = REMOTE.exec(address) ?? [];
  return path === undefined ? null : safeHookName(`${host ?? sshHost}/${path.replace(/\.git$/, "")}`).toLowerCase();
}

function ask(folder: string, command: string, machine: Machine): string | null {
  return askGit(folder, command.split(" "), machine, { timeoutMs: TIMEOUT_MS })?.toString() ?? null;
}
