import { lstatSync } from "node:fs";
import { join, relative } from "node:path";
import { isWithin, relativeWithin } from "../../../core/model/paths.js";
import { isInstalled, isRebuilt, isSourceFile } from "../../../core/model/source-files.js";
import { quoted } from "../../../core/shell/quote.js";
import { listEntries } from "../../../platform/sandbox/exposure.js";
import { listMissingFrom, listWritten, type WrittenFile } from "../../../platform/sandbox/layer.js";
import type { Layer } from "../../../platform/sandbox/sandbox.js";
import type { ProofCase } from "../inspection.js";
import { type Conditions, CouldNotRun } from "../replay.js";
import { readText, type SourceTree } from "../source-tree.js";
import type { StagedFix } from "../staging.js";
import type { FailureFacts } from "./shortcuts.js";

/** What a set-up command deletes. Code that is gone cannot fail, and a mutation would only put the file back. */

const MAX_NAMED = 5;
const LIST = ".flywheel-paths";
const PRINT_KINDS =
  'for p; do if [ -d "$p" ] && [ ! -L "$p" ]; then echo folder; elif [ -e "$p" ] || [ -L "$p" ]; then echo file; else echo absent; fi; done';
const GIT_CORE = /^\.git(?:\/(?:HEAD|objects|refs))?$/;
const GIT_OBJECT = /^\.git\/objects\/(?:[0-9a-f]{2}(?:\/[0-9a-f]+)?|pack(?:\/pack-\w+\.pack)?)$/;

/** The outermost paths that are gone. Only the sandbox can tell: an overlay marks an emptied folder where Node cannot read. */
export async function listRemoved(proof: ProofCase, staged: StagedFix): Promise<string[]> {
  const candidates = staged.with.base ? listMissingFrom(staged.with.base) : [];
  if (candidates.length === 0) return [];
  const before = await readKinds(candidates, proof, staged.without);
  const after = await readKinds(candidates, proof, staged.with);
  return candidates
    .flatMap(({ root, paths }) => paths.map((path) => join(root, path)))
    .filter((_, index) => before[index] !== "absent" && before[index] !== after[index]);
}

async function readKinds(
  candidates: ReturnType<typeof listMissingFrom>,
  { witness, replayer }: ProofCase,
  conditions: Conditions,
): Promise<string[]> {
  const listOf = (index: number): string => join(witness.project, `${LIST}-${index}`);
  // The lists hold relative paths, because a clone lies elsewhere and only the command is adapted to that.
  const files = candidates.map(({ paths }, index) => ({
    path: listOf(index),
    bytes: new TextEncoder().encode(paths.map((path) => `./${path}\0`).join("")),
  }));
  const steps = candidates.map(
    ({ root }, index) => `cd ${quoted(root)} && xargs -0 sh -c ${quoted(PRINT_KINDS)} sh < ${quoted(listOf(index))}`,
  );
  const outcome = await replayer.runInProject(witness, {
    ...conditions,
    command: `PATH=/usr/bin:/bin:$PATH; { ${steps.join("; ")}; } | uniq -c`,
    directory: witness.project,
    files,
  });
  const kinds = [...(outcome.ran ? outcome.output : "").matchAll(/^ *(\d+) (folder|file|absent)$/gm)].flatMap(
    ([, times, kind = ""]) => Array<string>(Number(times)).fill(kind),
  );
  if (kinds.length === candidates.reduce((sum, { paths }) => sum + paths.length, 0)) return kinds;
  throw new CouldNotRun(
    `What the set-up command deletes could not be listed: ${outcome.ran ? "the list is incomplete" : outcome.reason}.`,
  );
}

/** A stale lock, a cache, build output or installed packages may go. The project's code and history may not. */
export function findHarmfulRemoval(
  removed: readonly string[],
  layer: Layer | undefined,
  project: SourceTree,
  facts: FailureFacts,
): string | null {
  if (!layer || removed.length === 0) return null;
  const written = listWritten(layer);
  const inProject = removed.filter((path) => isWithin(project.root, path));
  const isRepacked = written.some(({ path }) => /\/\.git\/objects\/pack\/[^/]+\.pack$/.test(path));
  const isHistory = (name: string): boolean => GIT_CORE.test(name) || (GIT_OBJECT.test(name) && !isRepacked);
  if (inProject.some((path) => isHistory(relative(project.root, path))))
    return "the fix removes the project's history (.git)";
  const lost = inProject
    .flatMap((path) => listSources(path, project))
    .find((path) => !isMovedIntoPlace(path, written, facts));
  return lost === undefined ? null : `the fix removes a source file (${relative(project.root, lost)})`;
}

function listSources(path: string, project: SourceTree): string[] {
  const name = relative(project.root, path);
  // Below `src`, a folder called `build` is code like any other.
  if (isInstalled(name) || isRebuilt(name.replace(/(^|\/)src\/.*/, "$1"))) return [];
  if (project.holdsCode(path)) return [path];
  if (lstatSync(path).isSymbolicLink()) return [];
  return listEntries(path).flatMap((entry) => listSources(join(path, entry.name), project));
}

/** Whether the file was only renamed, to the name that the error was looking for. */
function isMovedIntoPlace(path: string, written: readonly WrittenFile[], { error, isAbsence }: FailureFacts): boolean {
  if (!isAbsence) return false;
  const [text, oldWords, sought] = [readText(path), wordsIn(path), wordsIn(error)];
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
      readText(each.kept) === text,
  );
}

function wordsIn(text: string): Set<string> {
  return new Set(text.match(/[\p{L}\p{N}_]+/gu));
}

/** A sentence for the evidence, with a space before it, or nothing. */
export function describeRemoved(removed: readonly string[], project: string): string {
  if (removed.length === 0) return "";
  const names = removed.slice(0, MAX_NAMED).map((path) => relativeWithin(project, path) ?? path);
  const rest = removed.length > MAX_NAMED ? ` and ${removed.length - MAX_NAMED} more` : "";
  return ` The set-up command deletes ${names.join(", ")}${rest}.`;
}
