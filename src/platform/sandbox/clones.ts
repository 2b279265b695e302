import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { distinct } from "../../core/model/collections.js";
import { isWithin } from "../../core/model/paths.js";
import { escapeRegExp } from "../../core/model/text.js";
import { resolveLinks } from "../system/files.js";
import { pathFolders } from "../system/process.js";
import { cloneFolder } from "../system/scratch.js";
import { findToolchains, listEntries, sandboxEnvironment } from "./exposure.js";
import { listHiddenEntries } from "./hidden-paths.js";
import { readStatus } from "./layer.js";
import type { Observer } from "./observer.js";
import type { Layer, SandboxJob, SandboxSettings } from "./sandbox.js";
import { findSecretPaths } from "./secrets.js";
import { HOME_SETTINGS, isProjectSettings, readSafeSettings } from "./tool-settings.js";

const NOT_SEARCHED = new Set(["node_modules", ".git"]);
/** What an editable install leaves among the packages. */
const POINTS_AT_SOURCE = /\.(?:pth|egg-link)$|^__editable__.*\.py$|^_.*editable.*\.py$/;
const MAX_SCRIPT_BYTES = 256 * 1024;

/** Writable copies of a project and the home folder, at other paths, for a sandbox that has no overlay. */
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
    const unmoved = this.toolchainsInHome();
    this.rewriteEnvironments((text) => this.relocate(text, unmoved));
  }

  /** Puts the original paths back into virtual environments, so that the layer differs from the project only by what the command wrote. */
  restoreEnvironments(): void {
    this.rewriteEnvironments((text) => this.restore(text));
  }

  /** The file by which a virtual environment that is not cloned imports the project's code, if there is one. */
  findUnclonedEnvironment(): string | undefined {
    const namesProject = (text: string): boolean =>
      swapPaths(text, new Map(this.roots.map((root) => [root, "\0"]))) !== text;
    return findToolchains(this.settings.machine)
      .filter((path) => this.roots.length > 0 && !this.roots.some((root) => isWithin(root, path)))
      .flatMap((path) => findEditableInstall(path, namesProject) ?? [])[0];
  }

  /** Puts a decoy where the project has a secret and the home a file, and gives their paths. macOS records no use of a link. */
  plantDecoys(observer: Observer, { command }: SandboxJob): string[] {
    const { machine } = this.settings;
    const settings = HOME_SETTINGS.map((name) => join(machine.userHome, name));
    const secrets = findSecretPaths(this.roots, [], this.settings).filter((path) =>
      this.roots.some((root) => isWithin(root, path)),
    );
    const inHome = listHiddenEntries([...this.roots, ...findToolchains(machine)], machine).filter((path) =>
      isWithin(machine.userHome, path),
    );
    return [...secrets, ...settings, ...inHome].flatMap((path) => {
      const clone = this.relocate(path);
      if (!existsSync(path) || !statSync(path).isFile() || !this.holds(clone) || readStatus(clone)) return [];
      mkdirSync(dirname(clone), { recursive: true });
      const isSettings = settings.includes(path) || isProjectSettings(path);
      return observer.createFile(path, isSettings ? readSafeSettings(command, path) : null, clone);
    });
  }

  remove(clones: readonly string[]): void {
    for (const clone of clones) if (this.holds(clone)) rmSync(clone, { recursive: true, force: true });
  }

  /** Whether the path really lies in the clones: a link may lead out of them. */
  private holds(clone: string): boolean {
    return isWithin(this.folder, resolveLinks(dirname(clone)));
  }

  private rewriteEnvironments(move: (text: string) => string): void {
    for (const clone of this.roots.map((root) => this.relocate(root)))
      if (this.holds(clone) && readStatus(clone)?.isDirectory()) relocateEnvironments(clone, move);
  }

  private toolchainsInHome(): string[] {
    const { machine } = this.settings;
    return findToolchains(machine).filter(
      (path) => isWithin(machine.userHome, path) && !this.roots.some((root) => isWithin(root, path)),
    );
  }

  private async fillAfresh(fresh: readonly string[]): Promise<void> {
    const { machine } = this.settings;
    const hasFreshHome = fresh.includes(machine.userHome);
    const freshRoots = this.roots.filter((root) => fresh.includes(root));
    if (hasFreshHome) mkdirSync(this.relocate(machine.userHome), { recursive: true });
    for (const path of [...freshRoots, ...(hasFreshHome ? this.toolchainsInHome() : [])]) {
      const clone = this.relocate(path);
      mkdirSync(dirname(clone), { recursive: true });
      // The folders that things are installed into are small. A whole toolchain is only linked, and stays read-only.
      if (this.roots.includes(path) || /^(?:bin|lib)$/.test(basename(path))) await cloneFolder(path, clone);
      else symlinkSync(path, clone);
    }
    this.remove(findSecretPaths(freshRoots, findToolchains(machine), this.settings).map((path) => this.relocate(path)));
  }

  moveTo(folder: string, below?: Layer): Layer {
    renameSync(this.folder, folder);
    return { folder, parts: this.partsIn(folder), isCopy: true, ...(below ? { below } : {}) };
  }

  /** `NAME=value` words that point a command's home, PATH and virtual environment at the clones. */
  variables(): string[] {
    const { machine } = this.settings;
    const { VIRTUAL_ENV } = sandboxEnvironment(machine);
    const path = distinct(pathFolders(machine).flatMap((folder) => [this.relocate(folder), folder])).join(delimiter);
    const venv = VIRTUAL_ENV ? [`VIRTUAL_ENV=${this.relocate(VIRTUAL_ENV)}`] : [];
    return [`HOME=${this.relocate(machine.userHome)}`, `PATH=${path}`, ...venv];
  }

  /** Replaces the user's paths in a text by their clones', except for those that are `unmoved`. */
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
export function swapPaths(text: string, swaps: ReadonlyMap<string, string>): string {
  const literals = [...swaps.keys()].map(escapeRegExp);
  return text.replace(new RegExp(`(?:${literals.join("|")})(?![\\w-])`, "g"), (path) => swaps.get(path) ?? path);
}

/**
 * Rewrites the absolute paths in every Python virtual environment below `folder`: a plain copy of one goes on running the
 * original project. A command may have made them, so no link is followed.
 */
export function relocateEnvironments(folder: string, move: (text: string) => string): void {
  for (const path of filesWithPaths(folder, Number.POSITIVE_INFINITY)) {
    const { size, mode, atime, mtime } = lstatSync(path);
    const text = size <= MAX_SCRIPT_BYTES ? readFileSync(path, "utf8") : "";
    if (/[\0\uFFFD]/.test(text) || move(text) === text) continue;
    chmodSync(path, mode | 0o200);
    writeFileSync(path, move(text));
    chmodSync(path, mode);
    utimesSync(path, atime, mtime);
  }
}

/** The file by which an environment at `folder`, or just below it, imports code from a path that `isProject` finds in its text. */
function findEditableInstall(folder: string, isProject: (text: string) => boolean): string | undefined {
  return [...filesWithPaths(folder, 1)].find(
    (path) => POINTS_AT_SOURCE.test(basename(path)) && isProject(readFileSync(path, "utf8")),
  );
}

function* filesWithPaths(folder: string, depth: number): Iterable<string> {
  const entries = listEntries(folder);
  const folders = entries.filter((entry) => entry.isDirectory() && !NOT_SEARCHED.has(entry.name));
  if (!entries.some(({ name }) => name === "pyvenv.cfg")) {
    if (depth > 0) for (const { name } of folders) yield* filesWithPaths(join(folder, name), depth - 1);
    return;
  }
  yield* filesAt(folder, [/^bin$/, /./]);
  yield* filesAt(folder, [/^lib(?:64)?$/, /^py/, /^site-packages$/, POINTS_AT_SOURCE]);
}

function* filesAt(folder: string, [step, ...rest]: readonly RegExp[]): Iterable<string> {
  for (const entry of listEntries(folder).filter(({ name }) => step?.test(name))) {
    if (rest.length > 0 && entry.isDirectory()) yield* filesAt(join(folder, entry.name), rest);
    if (rest.length === 0 && entry.isFile()) yield join(folder, entry.name);
  }
}
