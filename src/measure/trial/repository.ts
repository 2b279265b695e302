import { cpSync, existsSync, lstatSync } from "node:fs";
import { basename, join } from "node:path";
import { wordSet } from "../../core/model/collections.js";
import { FlywheelError, isMissingFile, messageOf } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import { holdsSecrets } from "../../core/model/secret-files.js";
import type { Basis } from "../../core/model/trial.js";
import { runGit } from "../../platform/system/git.js";
import { withScratchFolder } from "../../platform/system/scratch.js";

/** Where package managers install into a project. Not `.bundle` or `.terraform`, which hold credentials. */
const DEPENDENCY_FOLDERS = wordSet(
  "node_modules .venv venv .tox .nox __pypackages__ .pixi vendor .yarn Pods deps .dart_tool",
);
const NO_MAINTENANCE = ["-c", "gc.auto=0", "-c", "maintenance.auto=false"];
const AUTHOR = ["-c", "user.name=Flywheel", "-c", "user.email=flywheel@localhost"];

export interface Revision {
  readonly basis: Extract<Basis, "recorded" | "nearest" | "today">;
  readonly commit: string | null;
}

/** A project's git repository. It is only read. */
export class Repository {
  constructor(
    readonly root: string,
    private readonly machine: Machine,
  ) {}

  get exists(): boolean {
    return existsSync(join(this.root, ".git"));
  }

  /** The recorded commit if the repository still has it. Else the nearest in time, on the branch if that is still there. */
  async revisionAt(time: number, recorded: string | null, branch: string | null): Promise<Revision> {
    const known = async (name: string): Promise<string> =>
      (await this.git(["rev-list", "-1", "--ignore-missing", "--end-of-options", name, "--"])).trim();
    const exact = recorded && /^[\da-f]{7,64}$/.test(recorded) && (await known(recorded));
    if (exact) return { basis: "recorded", commit: exact };

    const tip = (branch && (await known(`refs/heads/${branch}`))) || (await known("HEAD"));
    if (!tip) return { basis: "today", commit: null };
    // By first parents, since a commit that was merged in later was not yet on this branch.
    const line = ["rev-list", "-1", "--first-parent", tip];
    const before = await this.git([...line, `--min-age=${Math.floor(time / 1000)}`]);
    return { basis: "nearest", commit: (before || (await this.git([...line, "--max-parents=0"]))).trim() };
  }

  /** The installed dependencies that git does not track, relative to the root. */
  async dependencies(): Promise<string[]> {
    const untracked = await this.list("--others", "--directory");
    const folders = untracked.map((path) => path.replace(/\/$/, ""));
    return folders.filter((path) => isDependency(path) && existsSync(join(this.root, path, "/")));
  }

  /** Fills an empty folder with a commit's files, or with today's. */
  async export(commit: string | null, folder: string): Promise<void> {
    if (commit === null) return this.copyFiles(folder);
    await withScratchFolder(async (scratch) => {
      const env = { GIT_INDEX_FILE: join(scratch, "index") };
      const whole = ["-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"];
      await this.git([...whole, "read-tree", commit], env);
      await this.git(
        [...whole, ...(await this.withoutFilters()), "checkout-index", "--all", `--prefix=${folder}/`],
        env,
      );
    });
  }

  /** Makes a repository of one commit. The real history would show the agent the task's solution, and the fix. */
  async startAfresh(folder: string, branch: string | null): Promise<void> {
    const env = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_COUNT: "0" };
    const git = (...args: string[]): Promise<string> => this.git(args, env, folder);
    await git("init", "--template=", `--initial-branch=${branch && /^\w[\w/-]*\w$/.test(branch) ? branch : "main"}`);
    await git("add", "--all", "--force");
    await git(...AUTHOR, ...NO_MAINTENANCE, "commit", "-q", "--allow-empty", "-m", "Start");
  }

  /** A filter is a program of the user's, which may decrypt a secret, as git-crypt does, or fetch from the network. */
  private async withoutFilters(): Promise<string[]> {
    const names = (await this.git(["config", "--list", "--name-only", "-z"])).split("\0");
    return names.filter((name) => name.startsWith("filter.")).flatMap((name) => ["-c", `${name}=`]);
  }

  private async copyFiles(folder: string): Promise<void> {
    for (const path of await this.list("--cached", "--others", "--exclude-standard")) {
      const isLeftOut = path.split("/").some(isDependency) || holdsSecrets(path);
      if (isLeftOut || lstatSync(join(this.root, path), { throwIfNoEntry: false })?.isDirectory() !== false) continue;
      cpSync(join(this.root, path), join(folder, path), { verbatimSymlinks: true });
    }
  }

  private async list(...flags: string[]): Promise<string[]> {
    return (await this.git(["ls-files", "-z", ...flags])).split("\0").filter(Boolean);
  }

  private async git(args: readonly string[], more: Record<string, string> = {}, folder = this.root): Promise<string> {
    try {
      return await runGit(folder, args, this.machine, more);
    } catch (cause) {
      if (isMissingFile(cause)) throw new FlywheelError("unavailable", "A trial needs git.", "Install it.", { cause });
      const message = `git cannot read ${this.root}: ${messageOf(cause).trim().split("\n").at(-1)}`;
      throw new FlywheelError("bad_input", message, "Mend the repository, or give tasks with --suite.", { cause });
    }
  }
}

function isDependency(path: string): boolean {
  return DEPENDENCY_FOLDERS.has(basename(path));
}
