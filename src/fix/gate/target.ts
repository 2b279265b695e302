import { basename } from "pathe";
import { changesEnvironment } from "../../core/model/change.js";
import { approval, block, type Objection } from "../../core/model/decision.js";
import type { Fix } from "../../core/model/fix.js";
import { isWithin } from "../../core/model/paths.js";
import type { Policy } from "../../core/model/policy.js";
import type { AllProtectedPaths } from "../../core/model/protected-paths.js";
import { listed } from "../../core/model/text.js";
import type { Editor } from "../../core/text-edit/editor.js";
import {
  folded,
  foldedBelow,
  matchesPattern,
  whyClosedInConfig,
  whyClosedToAdvice,
  whyClosedToEnvironment,
} from "./paths.js";
import { hiddenCharacterIn } from "./text.js";

/** Folders that the gate must know, with their links resolved. */
export interface ProtectedPlaces {
  readonly userHome: string;
  readonly flywheelHome: string;
  /** Where each client keeps its settings. */
  readonly clientFolders: readonly string[];
  readonly protectedPaths: AllProtectedPaths;
  /** Where protected links lead, each with its link: a git hook, or settings kept in a repository of dotfiles. */
  readonly linkedFrom: ReadonlyMap<string, string>;
  /** What a folder holds, for a command's globs. */
  namesIn(folder: string): string[];
}

/** The file that a fix would change, as it is now. Its paths have their links resolved. */
export interface Target {
  readonly path: string;
  readonly content: Uint8Array | null;
  /** Why no file can be at that path. */
  readonly obstacle: string | null;
  /** The project, and for advice the client's folders of instructions. */
  readonly allowedFolders: readonly string[];
  /** The client is known to load this file, up to `loadLimit` bytes. */
  readonly isLoaded: boolean;
  readonly loadLimit: number | null;
  /** For a note: the most text that comes after the file within the same limit, and the last file of that text. */
  behind?(): { readonly path: string; readonly bytes: number } | null;
  /** For a note: what else is loaded by the clients that it is for. */
  companions?(): readonly Companion[];
  readonly isHardLinked: boolean;
  /** The instruction file that the client would stop loading if this one were created. */
  readonly wouldHide: string | null;
}

export interface Companion {
  readonly path: string;
  readonly text: string;
  /** Every client that the note is for loads this file too. */
  readonly reachesAll: boolean;
}

/** Generous for code and prose. It stops a whole program from passing as one line. */
const CHARACTERS_PER_LINE = 200;

/** Why the fix may not write this file, judged both by the path that it names and by where that path's links lead. */
export function objectionToPath(
  fix: Fix,
  named: string,
  { path, allowedFolders }: Target,
  { userHome, flywheelHome, clientFolders, protectedPaths, linkedFrom }: ProtectedPlaces,
  { protect }: Policy,
): Objection | null {
  const isEnvironment = changesEnvironment(fix);
  const odd = hiddenCharacterIn(named.replace(/[\n\t]/g, "\0"));
  if (odd) return block("invisible_text", `The path holds the invisible character ${odd}.`);

  // A backslash is a plain character in a POSIX name, and must not pass for a step back into the project.
  const folder = path.split(/[\\/]/).includes("..") ? undefined : allowedFolders.find((each) => isWithin(each, path));
  const roots = [...(fix.scope.kind === "project" ? [fix.scope.root] : []), ...allowedFolders];
  const forms = [named, path].map((each) => ({ path: each, root: roots.find((root) => isWithin(root, each)) }));
  const names = forms.map((form) => (form.root ? foldedBelow(form.root, form.path) : folded(basename(form.path))));
  const liesIn = (home: string): boolean => isWithin(folded(home), folded(path));
  const glob = protect.find((each) =>
    forms.some((form) => matchesPattern(each, form.path, form.root ?? "/", userHome)),
  );
  const link = isEnvironment ? [...linkedFrom].find(([real]) => liesIn(real))?.[1] : undefined;
  const whyClosed = isEnvironment ? whyClosedToEnvironment : whyClosedToAdvice;
  const inConfig = nameInConfigFolder(path, clientFolders, folder);
  const why =
    (liesIn(flywheelHome) ? "it is Flywheel's own" : null) ??
    names.map((name) => whyClosed(name, protectedPaths)).find(Boolean) ??
    (inConfig === null ? null : whyClosedInConfig(inConfig, isEnvironment, protectedPaths)) ??
    (link === undefined ? null : `${link} is a link to it`) ??
    (glob === undefined ? null : `your settings protect \`${glob}\``);
  if (why) return block("protected_file", `${path} is protected: ${why}.`);
  if (folder === undefined) return block("outside_scope", `${path} lies outside ${listed(allowedFolders)}.`);
  if (isEnvironment && isWithin(folder, userHome))
    return block("outside_scope", `${folder} holds your home folder, so it is no project that a fix may edit.`);
  return null;
}

/** The folded path below the client's config folder that holds it, if any. A worktree in there is still a project. */
function nameInConfigFolder(path: string, clientFolders: readonly string[], folder: string | undefined): string | null {
  const client = clientFolders.map(folded).find((each) => isWithin(each, folded(path)));
  if (client === undefined) return null;
  const name = foldedBelow(client, folded(path));
  const isInnerProject = folder !== undefined && folded(folder) !== client && name.startsWith("worktrees/");
  return isInnerProject ? null : name;
}

/** Limits the size of a change. A fix names one file, so the number of files needs no limit. */
export function* checkSize(
  { added, removed }: Pick<Editor, "added" | "removed">,
  { maxLines }: Policy,
): Iterable<Objection> {
  const lines = Math.max(...[added, removed].map((text) => text.replace(/\n$/, "").split("\n").length));
  const length = Math.max(added.length, removed.length);
  const most = maxLines * CHARACTERS_PER_LINE;
  if (lines > maxLines) yield block("too_many_lines", `It changes ${lines} lines, and the limit is ${maxLines}.`);
  else if (length > most) yield block("too_long", `It changes ${length} characters, and the limit is ${most}.`);
}

export function* checkFile(named: string, { content, isHardLinked }: Target): Iterable<Objection> {
  if (content === null) yield approval("creates_file", `It creates ${named}.`);
  if (isHardLinked) yield approval("breaks_hard_link", `Replacing ${named} parts it from its hard links for good.`);
}
