import { existsSync } from "node:fs";
import { dirname, relative } from "node:path";
import type { Fix } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import { foldersAround } from "../../core/model/paths.js";
import { askGit } from "../../platform/system/git.js";
import { isIn } from "./presence.js";

/** The other local branches whose last commit holds a fix. */
export interface Branches {
  readonly names: readonly string[];
  /** What is checked out had the fix too, so if it lacks it now, someone took it out. */
  readonly wasHereToo: boolean;
}

const RECENT_VERSIONS = 50;

/** None if the file is in no repository, or git cannot say. `undo` can be run again on any branch, so nothing is lost. */
export function otherBranchesWith(fix: Fix, path: string, machine: Machine): Branches {
  const folder = foldersAround(dirname(path)).find(existsSync) ?? "/";
  const git = (args: readonly string[], input = ""): Buffer | null => askGit(folder, args, machine, { input });
  const linesFrom = (args: readonly string[], input = ""): string[] =>
    git(args, input)?.toString().split("\n").slice(0, -1) ?? [];
  const fileAt = (commit: string): string => `${commit}:./${relative(folder, path)}`;
  const holds = (object: string): boolean => isIn(git(["cat-file", "blob", object]), fix);

  const names = linesFrom(["for-each-ref", "--format=%(HEAD)%(refname:lstrip=2)", "refs/heads"]).flatMap((line) =>
    line.startsWith("*") ? [] : line.slice(1),
  );
  if (names.length === 0) return { names, wasHereToo: false };
  const questions = names.map((name) => `${fileAt(`refs/heads/${name}`)}\n`).join("");
  // Many branches share a few versions of the file.
  const versions = linesFrom(["cat-file", "--batch-check=%(objectname)"], questions);
  const holding = new Set([...new Set(versions)].filter((version) => /^[\da-f]+$/.test(version) && holds(version)));
  // The point where the branches forked would not tell: a squash or a cherry-pick brings a fix over without it.
  const history = ["rev-list", `--max-count=${RECENT_VERSIONS}`, "HEAD", "--", relative(folder, path)];
  return {
    names: names.filter((_name, at) => holding.has(versions[at] ?? "")),
    wasHereToo: holding.size > 0 && linesFrom(history).some((commit) => holds(fileAt(commit))),
  };
}
