import { lstatSync, mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { distinct } from "../model/collections.js";
import { isWithin } from "../model/paths.js";
import { resolveLinks } from "../system/files.js";
import { cloneFolder } from "../system/scratch.js";
import { sandboxEnvironment, toolchainPaths } from "./exposure.js";
import { pathFolders } from "./process.js";
import type { Layer, SandboxSettings } from "./sandbox.js";
import { secretPaths } from "./secrets.js";

/** Writable stand-ins for a project and the home folder, at other paths, for a sandbox that has no overlay. */
export class Clones {
  /** The home comes last, because a project may lie in it. */
  private readonly paths: readonly string[];

  constructor(
    readonly folder: string,
    private readonly roots: readonly string[],
    private readonly settings: SandboxSettings,
  ) {
    this.paths = [...roots, settings.machine.userHome];
    mkdirSync(folder, { recursive: true });
  }

  /** Each is cloned from `base` if that has it, and else made afresh. */
  async fill(base: Layer | undefined): Promise<void> {
    const kept = base?.parts ?? [];
    for (const { path, folder } of kept) {
      // A command could put a link in the place of its own folder, and this runs outside the sandbox.
      if ([folder, dirname(folder)].some((each) => lstatSync(each).isSymbolicLink()))
        throw new Error(`${path} has become a link`);
      mkdirSync(dirname(this.relocate(path)), { recursive: true });
      await cloneFolder(folder, this.relocate(path));
    }
    const fresh = this.paths.filter((path) => !kept.some((part) => part.path === path));
    if (fresh.length > 0) await this.fillAfresh(fresh);
  }

  private async fillAfresh(fresh: readonly string[]): Promise<void> {
    const { machine } = this.settings;
    const toolchains = toolchainPaths(machine);
    const inHome = toolchains.filter(
      (path) => isWithin(machine.userHome, path) && !this.roots.some((root) => isWithin(root, path)),
    );
    const hasFreshHome = fresh.includes(machine.userHome);
    const freshRoots = this.roots.filter((root) => fresh.includes(root));
    if (hasFreshHome) mkdirSync(this.relocate(machine.userHome), { recursive: true });
    for (const path of [...freshRoots, ...(hasFreshHome ? inHome : [])]) {
      const clone = this.relocate(path);
      mkdirSync(dirname(clone), { recursive: true });
      // The folders that things are installed into are small. A whole toolchain is only linked, and stays read-only.
      if (this.roots.includes(path) || /^(?:bin|lib)$/.test(basename(path))) await cloneFolder(path, clone);
      else symlinkSync(path, clone);
    }
    for (const secret of secretPaths(freshRoots, toolchains, this.settings).map((path) => this.relocate(path))) {
      if (isWithin(this.folder, resolveLinks(dirname(secret)))) rmSync(secret, { recursive: true, force: true });
    }
  }

  moveTo(folder: string, below?: Layer): Layer {
    renameSync(this.folder, folder);
    return { folder, parts: this.partsIn(folder), isCopy: true, ...(below ? { below } : {}) };
  }

  /** `NAME=value` words that lead a command to the clones. */
  variables(): string[] {
    const { machine } = this.settings;
    const { VIRTUAL_ENV } = sandboxEnvironment(machine);
    const path = distinct(pathFolders(machine).flatMap((folder) => [this.relocate(folder), folder])).join(delimiter);
    const venv = VIRTUAL_ENV ? [`VIRTUAL_ENV=${this.relocate(VIRTUAL_ENV)}`] : [];
    return [`HOME=${this.relocate(machine.userHome)}`, `PATH=${path}`, ...venv];
  }

  /** What is `unmoved` stays where it is, even within the home. */
  relocate(text: string, unmoved: readonly string[] = []): string {
    const parts = [...unmoved.map((path) => ({ path, folder: path })), ...this.partsIn(this.folder)];
    return swapPaths(text, new Map(parts.map(({ path, folder }) => [path, folder])));
  }

  restore(text: string): string {
    return swapPaths(text, new Map(this.partsIn(this.folder).map(({ path, folder }) => [folder, path])));
  }

  private partsIn(folder: string): Layer["parts"] {
    return this.paths.map((path, index) => ({ path, folder: join(folder, String(index), basename(path)) }));
  }
}

/** In one pass, so that a path that was put in is not swapped again. `/app` is not the start of `/apple`. */
function swapPaths(text: string, swaps: ReadonlyMap<string, string>): string {
  const literals = [...swaps.keys()].map((path) => path.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return text.replace(new RegExp(`(?:${literals.join("|")})(?![\\w-])`, "g"), (path) => swaps.get(path) ?? path);
}
