import type * as ChildProcess from "node:child_process";
import { createRequire } from "node:module";
import { distinct } from "../../core/model/collections.js";
import type { Checkout } from "../../core/model/episode.js";
import { safeHookName } from "../../core/redact/names.js";
import { headInFiles, remoteAddressesInFiles } from "./git-files.js";

/** The agent waits for us, and `git status` can take seconds in a large repository. */
const TIMEOUT_MS = 2_000;
/** `scheme://user@host:port/owner/name`, or `user@host:owner/name`. */
const REMOTE = /^(?:[a-z+]+:\/\/(?:[^/]*@)?([^/:@]+)(?::\d+)?\/|(?:[^/:@]+@)?([^/:@]+):\/?)([\w.-]+\/[\w.-]+)\/?$/i;

export function headOf(folder: string): Checkout {
  const { commit, branch } = headInFiles(folder) ?? {
    commit: git(folder, "rev-parse", "--verify", "--quiet", "HEAD"),
    branch: git(folder, "symbolic-ref", "--quiet", "HEAD")?.replace(/^refs\/heads\//, "") ?? null,
  };
  return { commit, branch: safeHookName(branch) };
}

export function isDirty(folder: string): boolean | null {
  const changes = git(folder, "status", "--porcelain", "--untracked-files=no", "--ignore-submodules=dirty");
  return changes === null ? null : changes !== "";
}

export function remotesOf(folder: string): string[] {
  const addresses =
    remoteAddressesInFiles(folder) ??
    git(folder, "remote", "--verbose")
      ?.split("\n")
      .map((line) => line.split(/\s/)[1] ?? "");
  return distinct((addresses ?? []).flatMap((address) => repositoryAt(address) ?? []));
}

/** A remote's address as `host/owner/name`, in lower case and without any credentials. */
export function repositoryAt(address: string): string | null {
  const [, host, sshHost, path] = REMOTE.exec(address) ?? [];
  return path === undefined ? null : safeHookName(`${host ?? sshHost}/${path.replace(/\.git$/, "")}`).toLowerCase();
}

/** Null if git has no answer: it is missing or slow, or the checkout has gone. It takes no lock, so it can be killed. */
function git(folder: string, ...args: string[]): string | null {
  // Loaded here, because it is slow to load and most events never ask git.
  const { spawnSync }: typeof ChildProcess = createRequire(import.meta.url)("node:child_process");
  const { status, stdout } = spawnSync("git", ["--no-optional-locks", "-c", "core.fsmonitor=", "-C", folder, ...args], {
    // An inherited `GIT_DIR` would name another repository.
    env: { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined },
    stdio: ["ignore", "pipe", "ignore"],
    encoding: "utf8",
    timeout: TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
  return status === 0 ? stdout.trim() : null;
}
