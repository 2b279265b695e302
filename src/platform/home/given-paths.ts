import { distinct } from "../../core/model/collections.js";
import { homePath } from "./layout.js";
import { withHomeLock } from "./lock.js";
import { readStateFile, writeStateFile } from "./state-file.js";

/** The paths that harvest was given, so that a repair can read them again. The store keeps only their hashes. */

const MAX_PATHS = 1_000;

export function givenPaths(home: string): string[] {
  return readStateFile<string[]>(homePath(home, "givenPaths")) ?? [];
}

export function saveGivenPaths(home: string, paths: readonly string[]): void {
  if (paths.length > 0) edit(home, (known) => distinct([...known, ...paths]).slice(-MAX_PATHS));
}

/** Drops each path that spells out one of the names. Clients write a project's path with dashes for its punctuation. */
export function forgetGivenPaths(home: string, names: readonly string[]): void {
  const dashed = (text: string): string => text.replace(/[^A-Za-z\d]/g, "-");
  const words = names.map(dashed);
  edit(home, (known) => known.filter((path) => !words.some((word) => dashed(path).includes(word))));
}

function edit(home: string, change: (known: readonly string[]) => string[]): void {
  withHomeLock(home, () => {
    const known = givenPaths(home);
    const changed = change(known);
    if (changed.join() !== known.join()) writeStateFile(homePath(home, "givenPaths"), changed);
  });
}
