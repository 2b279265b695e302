import { type Dirent, existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fallBackOn, UNREADABLE } from "../../core/model/errors.js";
import type { Scope } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import { foldersAround, isWithin } from "../../core/model/paths.js";
import { SKILL_FILE } from "../../core/model/skill.js";
import { linesOf } from "../../core/text-edit/lines.js";
import { scanMarkdown } from "../../core/text-edit/markers.js";
import { isFile } from "../../platform/system/files.js";

/** Which instruction files and skills a client loads, and where ours go. The functions below help to describe that. */
export interface InstructionFormat {
  /** The file where a note reaches this client and hides no other instructions. It may not exist yet. */
  noteFile(scope: Scope, machine: Machine): string;
  /** Where it looks for Agent Skills, each in a folder of its own. */
  skillsFolder(scope: Scope, machine: Machine): string;
  /** The instruction file that the client would stop loading if a file were created at `path`. */
  hiddenByCreating?(path: string): string | null;
  /** By default, the client loads only this many bytes of a project's instruction files together. */
  readonly defaultLimit?: number;
  /** Its instruction files and skills, in the order in which it loads them. A file that is named twice counts where it first loads. */
  sources(session: SessionLocation): InstructionSource[];
  /** For a client with a size limit: what that leaves for the file, which may not exist yet. Null if it is exempt. */
  findLoadLimit?(session: SessionLocation, path: string): LoadLimit | null;
  /** It drops an HTML comment that has lines to itself. */
  readonly stripsComments?: boolean;
  /** It lists skills without their descriptions. */
  readonly listsSkillsByName?: boolean;
}

/** What a client's size limit leaves for one file. */
export interface LoadLimit {
  /** How much of the file is loaded. */
  readonly bytes: number;
  /**
   * The most bytes of other files that come after it under the same limit, wherever a session starts, and the last of
   * those files. It searches the project, so ask only when it matters.
   */
  behind(): { readonly path: string; readonly bytes: number } | null;
}

/** Where a session starts. */
export interface SessionLocation {
  readonly directory: string;
  /** Its repository, or else the directory itself. */
  readonly root: string;
  readonly machine: Machine;
  /** Null for a file that is not there or cannot be read. */
  read(path: string): Uint8Array | null;
  /** The files of these names in the folders under the directory. */
  nested(names: readonly string[]): string[];
}

export interface InstructionSource {
  readonly path: string;
  /** A `rule` lies in a folder of rules, and its front matter is not loaded. Of a `skill`, only the listing is. */
  readonly kind: "file" | "import" | "rule" | "skill";
  /** `on_demand`: only on the condition that `reason` gives. `never`: listed as a user may expect it to load. */
  readonly loads: "always" | "on_demand" | "never";
  /** Why it loads or does not, where that is not obvious. */
  readonly reason: string | null;
  /** The client reads only this many bytes of it. */
  readonly limit?: number;
}

const MAX_FOLDERS = 20_000;
const DEPENDENCY_FOLDERS = new Set(["node_modules", "vendor", "target", "venv", "__pycache__"]);
/** Far more than a path needs. It keeps the search of a line linear. */
const IMPORT = /(?:^|\s)@((?:\\ |[^\s\\]){1,1000})/g;

/** For a client that keeps personal skills in `skills/` of its config folder, and a project's in `inProject`. */
export function skillsFolders(
  config: (machine: Machine) => string,
  inProject: string,
): InstructionFormat["skillsFolder"] {
  return (scope, machine) => (scope.kind === "machine" ? join(config(machine), "skills") : join(scope.root, inProject));
}

/** For a client that loads only the first of `names` in a folder: the file that a new one at `path` would hide. */
export function hiddenAmong(names: readonly string[], path: string): string | null {
  const paths = names.map((name) => join(dirname(path), name));
  const [rank, loaded] = [names.indexOf(basename(path)), paths.findIndex(existsSync)];
  return rank >= 0 && loaded > rank ? (paths[loaded] ?? null) : null;
}

/** Those of the paths that exist, as sources that every session loads. */
export function always(paths: readonly string[], kind: InstructionSource["kind"] = "file"): InstructionSource[] {
  return paths.filter(isFile).map((path) => ({ path, kind, loads: "always", reason: null }));
}

export function never(paths: readonly string[], reason: string): InstructionSource[] {
  return always(paths).map((source) => ({ ...source, loads: "never", reason }));
}

/** Files in sub-folders, which a client loads when the agent first reads something beside them. */
export function afterARead(paths: readonly string[]): InstructionSource[] {
  return always(paths).map((source) => ({ ...source, loads: "on_demand", reason: "after a read in its folder" }));
}

/** Of files that are alternatives, the first that exists hides the rest. */
export function firstOf(paths: readonly string[]): InstructionSource[] {
  const [first, ...hidden] = paths.filter(isFile);
  if (first === undefined) return [];
  return [...always([first]), ...never(hidden, `hidden by ${first}`)];
}

/** From `top`, or else from the file system's root, down to the session's directory. */
export function foldersDownTo({ directory }: SessionLocation, top?: string): string[] {
  return foldersAround(directory)
    .filter((folder) => top === undefined || isWithin(top, folder))
    .reverse();
}

export function findSkills(folders: readonly string[]): InstructionSource[] {
  const files = folders.flatMap((folder) => listFolder(folder).map(({ name }) => join(folder, name, SKILL_FILE)));
  return always(files, "skill");
}

/** Every file under a folder, nearest first, but for those in hidden folders and among dependencies. */
export function listFilesUnder(top: string, { followsLinks = false } = {}): string[] {
  const folders = new Map(existsSync(top) ? [[realpathSync(top), top]] : []);
  const files: string[] = [];
  for (const folder of folders.values()) {
    for (const entry of listFolder(folder)) {
      const path = join(folder, entry.name);
      const isFolder =
        entry.isDirectory() || (followsLinks && entry.isSymbolicLink() && existsSync(path) && !isFile(path));
      if (!isFolder) files.push(path);
      else if (!entry.name.startsWith(".") && !DEPENDENCY_FOLDERS.has(entry.name) && folders.size < MAX_FOLDERS) {
        const real = followsLinks ? realpathSync(path) : path;
        if (!folders.has(real)) folders.set(real, path);
      }
    }
  }
  return files;
}

interface ImportSyntax {
  readonly depth: number;
  /** `@notes.md.` at the end of a sentence still names `notes.md`. */
  readonly dropsPunctuation?: boolean;
}

/** Each source, followed by what it imports with `@path`. */
export function withImports(
  session: SessionLocation,
  sources: readonly InstructionSource[],
  { depth, dropsPunctuation }: ImportSyntax,
): InstructionSource[] {
  const seen = new Set<string>();
  const expand = (source: InstructionSource, hopsLeft: number): InstructionSource[] => {
    if (source.loads === "never") return [source];
    const real = realpathSync(source.path);
    if (seen.has(real)) return [];
    seen.add(real);
    const imported = readImports(session, source.path, dropsPunctuation).flatMap((path) =>
      hopsLeft === 0
        ? never([path], `imported more than ${depth} deep`)
        : expand({ path, kind: "import", loads: source.loads, reason: `imported by ${source.path}` }, hopsLeft - 1),
    );
    return [source, ...imported];
  };
  return sources.flatMap((source) => expand(source, depth));
}

/** For a client that leaves `@path` as text: each source, followed by the files that it only seems to import. */
export function withoutImports(session: SessionLocation, sources: readonly InstructionSource[]): InstructionSource[] {
  return sources.flatMap((source) => [
    source,
    ...never(
      source.loads === "never" ? [] : readImports(session, source.path),
      "this client does not expand @ imports",
    ),
  ]);
}

function readImports({ read, machine }: SessionLocation, path: string, dropsPunctuation = false): string[] {
  const lines = linesOf(read(path) ?? new Uint8Array());
  const { quoted } = scanMarkdown(lines);
  return lines
    .flatMap(({ text }, at) => (quoted[at] ? [] : [...text.replace(/`[^`]*`|^\s*<!--.*/g, " ").matchAll(IMPORT)]))
    .map(([, name = ""]) => name.replace(/#.*/, "").replaceAll("\\ ", " "))
    .map((name) => (dropsPunctuation ? name.replace(/[.,;:!?)]{1,3}$/, "") : name))
    .map((name) => (name.startsWith("~/") ? join(machine.userHome, name.slice(2)) : resolve(dirname(path), name)))
    .filter(isFile);
}

/** @internal Its type would make a user of the library install `@types/node`. */
export function listFolder(folder: string): Dirent[] {
  // What we cannot list, the client cannot load.
  const entries = fallBackOn(UNREADABLE, [], () => readdirSync(folder, { withFileTypes: true }));
  return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
}
