import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, relative } from "node:path";
import { isIn } from "../cluster/presence.js";
import type { Fix } from "../model/fix.js";
import type { Machine } from "../model/machine.js";
import { foldersAround } from "../model/paths.js";

/** Another local branch, whose last commit holds a fix. */
export interface Branch {
  readonly name: string;
  /** What is checked out had the fix too, so if it lacks it now, someone took it out. */
  readonly wasHereToo: boolean;
}

const TIMEOUT_MS = 10_000;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

/** None if the file is in no repository, or git cannot say. `undo` can be run again on any branch, so nothing is lost. */
export function otherBranchesWith(fix: Fix, path: string, { env, userHome }: Machine): Branch[] {
  const folder = foldersAround(dirname(path)).find(existsSync) ?? "/";
  const git = (args: readonly string[], input = ""): Buffer | null => {
    const { status, stdout } = spawnSync("git", ["-C", folder, ...args], {
      // An inherited `GIT_DIR` would name another repository.
      env: { PATH: env.PATH, HOME: userHome, GIT_NO_LAZY_FETCH: "1" },
      ...{ input, timeout: TIMEOUT_MS, maxBuffer: MAX_OUTPUT_BYTES },
    });
    return status === 0 ? stdout : null;
  };
  const linesFrom = (args: readonly string[], input = ""): string[] =>
    git(args, input)?.toString().split("\n").slice(0, -1) ?? [];
  const fileAt = (commit: string): string => `${commit}:./${relative(folder, path)}`;
  const holds = (object: string): boolean => isIn(git(["cat-file", "blob", object]), fix);

  const names = linesFrom(["for-each-ref", "--format=%(HEAD)%(refname:lstrip=2)", "refs/heads"]).flatMap((line) =>
    line.startsWith("*") ? [] : line.slice(1),
  );
  if (names.length === 0) return [];
  const questions = names.map((name) => `${fileAt(`refs/heads/${name}`)}\n`).join("");
  // Many branches share a few versions of the file.
  const versions = linesFrom(["cat-file", "--batch-check=%(objectname)"], questions);
  const holding = new Set([...new Set(versions)].filter((version) => /^[\da-f]+$/.test(version) && holds(version)));
  const isCommittedHere = holding.size > 0 && holds(fileAt("HEAD"));
  const wasAtFork = (name: string): boolean =>
    linesFrom(["merge-base", "HEAD", `refs/heads/${name}`]).some((commit) => holds(fileAt(commit)));
  return names
    .filter((_name, at) => holding.has(versions[at] ?? ""))
    .map((name) => ({ name, wasHereToo: isCommittedHere || wasAtFork(name) }));
}
