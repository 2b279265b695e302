import { isAbsolute, join, matchesGlob, resolve } from "pathe";
import { folded } from "./paths.js";
import type { Surroundings } from "./target.js";

/** Tried as well as what a folder holds: they may be there by the time that the command is run. */
const PROTECTED_NAMES = [".git", ".env", ".env.local", ".npmrc", ".ssh", ".husky", ".flywheel"];
const MAX_PATHS = 5_000;
/** Each one more multiplies the time that a match can take. */
const MAX_STARS = 3;

export function isGlob(word: string): boolean {
  return /[*?[]|\{[^}]*,/.test(word);
}

/** What a word may name from any of these folders. Null for a glob that is too wide to judge. */
export function pathsNamed(word: string, folders: readonly string[], surroundings: Surroundings): string[] | null {
  const path = word
    .replace(/^(?:~|\$HOME|\$\{HOME\})(?=\/|$)/, () => surroundings.userHome)
    .replace(/^(?:\$PWD|\$\{PWD\}|\$\(pwd\))(?=\/|$)/, ".");
  const matches = isGlob(word)
    ? folders.map((each) => expandGlob(path, isAbsolute(path) ? "/" : each, surroundings))
    : [];
  if (matches.includes(null)) return null;
  return [...folders.map((folder) => resolve(folder, path)), ...matches.flatMap((each) => each ?? [])];
}

/** The paths that a shell could make of a glob below `start`, or null if they are too many to judge. */
function expandGlob(glob: string, start: string, { namesIn, protectedPaths }: Surroundings): string[] | null {
  const likely = [...PROTECTED_NAMES, ...protectedPaths.folders];
  let paths = [start];
  for (const part of glob.replace(/\*+/g, "*").split("/")) {
    if (part.split("*").length - 1 > MAX_STARS) return null;
    const matches = (name: string): boolean =>
      (!name.startsWith(".") || /^[.{]/.test(part)) && matchesGlob(folded(name), folded(part));
    paths = paths.flatMap((folder) => {
      const names = isGlob(part) ? [...new Set([...namesIn(folder), ...likely])].filter(matches) : [part];
      return names.map((name) => join(folder, name));
    });
    if (paths.length > MAX_PATHS) return null;
  }
  return paths;
}
