import { chmodSync, lstatSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { listEntries } from "./exposure.js";

/** A Python virtual environment holds absolute paths, so a plain copy of it goes on running the original project. */

const NOT_SEARCHED = new Set(["node_modules", ".git"]);
/** What an editable install leaves among the packages. */
const POINTS_AT_SOURCE = /\.(?:pth|egg-link)$|^__editable__.*\.py$|^_.*editable.*\.py$/;
const MAX_SCRIPT_BYTES = 256 * 1024;

/** Rewrites the paths in every environment below `folder`. A command may have made them, so no link is followed. */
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
export function findEditableInstall(folder: string, isProject: (text: string) => boolean): string | undefined {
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
