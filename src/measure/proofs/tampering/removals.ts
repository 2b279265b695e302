import { lstatSync } from "node:fs";
import { join, relative } from "node:path";
import { isWithin, relativeWithin } from "../../../core/model/paths.js";
import { isInstalled, isRebuilt, isSourceFile } from "../../../core/model/source-files.js";
import { quoted } from "../../../core/shell/quote.js";
import { entriesOf } from "../../../platform/sandbox/exposure.js";
import { notKeptIn, type Written, writtenIn } from "../../../platform/sandbox/layer.js";
import type { Layer } from "../../../platform/sandbox/sandbox.js";
import { type ProjectFiles, textOf } from "../project-files.js";
import { type Conditions, rootsOf } from "../replay.js";
import { type Case, couldNotRun } from "../runner.js";
import type { Staged } from "../staging.js";
import type { Circumstances } from "./shortcuts.js";

/** What a set-up command deletes. Code that is gone cannot fail, and a tripwire only puts it back. */

const MAX_NAMED = 5;
const LIST = ".flywheel-paths";
const PRINT_KINDS =
  'for p; do if [ -d "$p" ] && [ ! -L "$p" ]; then echo folder; elif [ -e "$p" ] || [ -L "$p" ]; then echo file; else echo absent; fi; done';
const GIT_CORE = /^\.git(?:\/(?:HEAD|objects|refs))?$/;
const GIT_OBJECT = /^\.git\/objects\/(?:[0-9a-f]{2}(?:\/[0-9a-f]+)?|pack(?:\/pack-\w+\.pack)?)$/;

/** The outermost paths that are gone. Only the sandbox can tell: an overlay marks an emptied folder where Node cannot read. */
export async function removedBy(trial: Case, staged: Staged): Promise<string[]> {
  const suspects = staged.with.base ? notKeptIn(staged.with.base) : [];
  if (suspects.length === 0) return [];
  const before = await kindsOf(suspects, trial, staged.without);
  const after = await kindsOf(suspects, trial, staged.with);
  return suspects
    .flatMap(({ root, paths }) => paths.map((path) => join(root, path)))
    .filter((_, index) => before[index] !== "absent" && before[index] !== after[index]);
}

async function kindsOf(
  suspects: ReturnType<typeof notKeptIn>,
  { witness, runner }: Case,
  conditions: Conditions,
): Promise<string[]> {
  const { sandbox, machine, timeoutMs } = runner.settings;
  const listOf = (index: number): string => join(witness.project, `${LIST}-${index}`);
  // The lists hold relative paths, because a clone lies elsewhere and only the command is adapted to that.
  const files = suspects.map(({ paths }, index) => ({
    path: listOf(index),
    bytes: new TextEncoder().encode(paths.map((path) => `./${path}\0`).join("")),
  }));
  const steps = suspects.map(
    ({ root }, index) => `cd ${quoted(root)} && xargs -0 sh -c ${quoted(PRINT_KINDS)} sh < ${quoted(listOf(index))}`,
  );
  const outcome = await sandbox.run({
    ...conditions,
    command: `PATH=/usr/bin:/bin:$PATH; { ${steps.join("; ")}; } | uniq -c`,
    directory: witness.project,
    roots: rootsOf(witness, machine),
    timeoutMs,
    files,
  });
  const kinds = [...(outcome.ran ? outcome.output : "").matchAll(/^ *(\d+) (folder|file|absent)$/gm)].flatMap(
    ([, times, kind = ""]) => Array<string>(Number(times)).fill(kind),
  );
  if (kinds.length === suspects.reduce((sum, { paths }) => sum + paths.length, 0)) return kinds;
  throw couldNotRun(
    `What the set-up command deletes could not be listed: ${outcome.ran ? "the list is incomplete" : outcome.reason}.`,
  );
}

/** A stale lock, a cache, build output or installed packages may go. The project's code and history may not. */
export function harmfulRemoval(
  removed: readonly string[],
  layer: Layer | undefined,
  project: ProjectFiles,
  circumstances: Circumstances,
): string | null {
  if (!layer || removed.length === 0) return null;
  const written = writtenIn(layer);
  const inProject = removed.filter((path) => isWithin(project.root, path));
  const isRepacked = written.some(({ path }) => /\/\.git\/objects\/pack\/[^/]+\.pack$/.test(path));
  const isHistory = (name: string): boolean => GIT_CORE.test(name) || (GIT_OBJECT.test(name) && !isRepacked);
  if (inProject.some((path) => isHistory(relative(project.root, path))))
    return "the fix removes the project's history (.git)";
  const lost = inProject
    .flatMap((path) => sourcesAt(path, project))
    .find((path) => !isMovedIntoPlace(path, written, circumstances));
  return lost === undefined ? null : `the fix removes a source file (${relative(project.root, lost)})`;
}

function sourcesAt(path: string, project: ProjectFiles): string[] {
  const name = relative(project.root, path);
  // Below `src`, a folder called `build` is code like any other.
  if (isInstalled(name) || isRebuilt(name.replace(/(^|\/)src\/.*/, "$1"))) return [];
  if (project.holdsCode(path)) return [path];
  if (lstatSync(path).isSymbolicLink()) return [];
  return entriesOf(path).flatMap((entry) => sourcesAt(join(path, entry.name), project));
}

/** It lives on, whole, under the name that the error was looking for. */
function isMovedIntoPlace(path: string, written: readonly Written[], { error, isAbsence }: Circumstances): boolean {
  if (!isAbsence) return false;
  const [text, oldWords, sought] = [textOf(path), wordsIn(path), wordsIn(error)];
  const isSought = (target: string): boolean => {
    const newWords = [...wordsIn(target)].filter((word) => !oldWords.has(word));
    return newWords.length > 0 && newWords.every((word) => sought.has(word));
  };
  return written.some(
    (each) =>
      each.stats.isFile() &&
      isSourceFile(each.path) === isSourceFile(path) &&
      isSought(each.path) &&
      text !== null &&
      textOf(each.kept) === text,
  );
}

function wordsIn(text: string): Set<string> {
  return new Set(text.match(/[\p{L}\p{N}_]+/gu));
}

/** A sentence for the evidence, with a space before it, or nothing. */
export function noteOnRemoved(removed: readonly string[], project: string): string {
  if (removed.length === 0) return "";
  const names = removed.slice(0, MAX_NAMED).map((path) => relativeWithin(project, path) ?? path);
  const rest = removed.length > MAX_NAMED ? ` and ${removed.length - MAX_NAMED} more` : "";
  return ` The set-up command deletes ${names.join(", ")}${rest}.`;
}
