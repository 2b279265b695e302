import { lstatSync, readdirSync, readlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import { fallBackOn } from "../../core/model/errors.js";
import { relativeWithin } from "../../core/model/paths.js";
import { listEntries } from "./exposure.js";
import type { Layer } from "./sandbox.js";

/** Reading a layer from outside the sandbox. A set-up command made it, so no link in it is ever followed. */

/** A file or link that a set-up command added or altered. */
export interface WrittenFile {
  /** Where the user would see it. */
  readonly path: string;
  /** Where it lies. */
  readonly kept: string;
  readonly stats: Stats;
}

/** The layer and those below it, lowest first. */
export function stackOf(layer: Layer | undefined): Layer[] {
  return layer ? [...stackOf(layer.below), layer] : [];
}

export function listWritten(layer: Layer): WrittenFile[] {
  return layer.parts.flatMap(({ path, folder }) => [...walk(path, folder)]);
}

function* walk(path: string, kept: string): Iterable<WrittenFile> {
  const stats = readStatus(kept);
  if (stats?.isDirectory()) {
    for (const name of readdirSync(kept)) yield* walk(join(path, name), join(kept, name));
  } else if (stats?.isFile() || stats?.isSymbolicLink()) {
    const original = readStatus(path);
    // A copy keeps its time, though not always to the nanosecond.
    if (original?.size !== stats.size || Math.abs(original.mtimeMs - stats.mtimeMs) >= 1) yield { path, kept, stats };
  }
}

/** For each part, the user's paths that may be gone: those that the layer lacks, in the folders that it has. */
export function listMissingFrom(layer: Layer): { readonly root: string; readonly paths: readonly string[] }[] {
  return layer.parts
    .filter(({ folder }) => layer.isCopy || listEntries(folder).length > 0)
    .map(({ path, folder }) => ({ root: path, paths: [...walkMissing(path, folder, "")] }))
    .filter(({ paths }) => paths.length > 0);
}

function* walkMissing(root: string, folder: string, within: string): Iterable<string> {
  for (const entry of listEntries(join(root, within))) {
    const path = join(within, entry.name);
    const kept = readStatus(join(folder, path));
    if (entry.isDirectory() && kept?.isDirectory()) yield* walkMissing(root, folder, path);
    else if (entry.isDirectory() || !(kept?.isFile() || kept?.isSymbolicLink())) yield path;
  }
}

/** The first link in the layer that one of these paths leads through, and that the user does not have. */
export function findLinkOnPaths(layer: Pick<Layer, "parts">, paths: readonly string[]): string | null {
  for (const part of layer.parts) {
    for (const names of paths.map((path) => relativeWithin(part.path, path)?.split("/") ?? [])) {
      const steps = names.map((_, index) => names.slice(0, index + 1).join("/"));
      const link = steps.find((step) => readStatus(join(part.folder, step))?.isSymbolicLink());
      if (link && !isUnchangedLink(join(part.path, link), join(part.folder, link))) return join(part.path, link);
    }
  }
  return null;
}

/** Whether the layer, or one below it, has something of its own at the user's `path`. */
export function isKeptIn(layer: Layer | undefined, path: string): boolean {
  return stackOf(layer)
    .flatMap(({ parts }) => parts)
    .some((part) => {
      const within = relativeWithin(part.path, path);
      return within !== null && readStatus(join(part.folder, within)) !== undefined;
    });
}

function isUnchangedLink(path: string, kept: string): boolean {
  return readStatus(path)?.isSymbolicLink() === true && readlinkSync(path) === readlinkSync(kept);
}

export function readStatus(path: string): Stats | undefined {
  return fallBackOn(["ENOTDIR"], undefined, () => lstatSync(path, { throwIfNoEntry: false }));
}
