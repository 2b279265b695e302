import { lstatSync, readdirSync, readlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import { systemCodeOf } from "../../core/model/errors.js";
import { relativeWithin } from "../../core/model/paths.js";
import { entriesOf } from "./exposure.js";
import type { Layer } from "./sandbox.js";

/** Reading a layer from outside the sandbox. A set-up command made it, so no link in it is ever followed. */

/** A file or link that a set-up command added or altered. */
export interface Written {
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

export function writtenIn(layer: Layer): Written[] {
  return layer.parts.flatMap(({ path, folder }) => [...walk(path, folder)]);
}

function* walk(path: string, kept: string): Iterable<Written> {
  const stats = statusOf(kept);
  if (stats?.isDirectory()) {
    for (const name of readdirSync(kept)) yield* walk(join(path, name), join(kept, name));
  } else if (stats?.isFile() || stats?.isSymbolicLink()) {
    const original = statusOf(path);
    // A copy keeps its time, though not always to the nanosecond.
    if (original?.size !== stats.size || Math.abs(original.mtimeMs - stats.mtimeMs) >= 1) yield { path, kept, stats };
  }
}

/** For each part, the user's paths that may be gone: those that the layer lacks, in the folders that it has. */
export function notKeptIn(layer: Layer): { readonly root: string; readonly paths: readonly string[] }[] {
  return layer.parts
    .filter(({ folder }) => layer.isCopy || entriesOf(folder).length > 0)
    .map(({ path, folder }) => ({ root: path, paths: [...lacking(path, folder, "")] }))
    .filter(({ paths }) => paths.length > 0);
}

function* lacking(root: string, folder: string, within: string): Iterable<string> {
  for (const entry of entriesOf(join(root, within))) {
    const path = join(within, entry.name);
    const kept = statusOf(join(folder, path));
    if (entry.isDirectory() && kept?.isDirectory()) yield* lacking(root, folder, path);
    else if (entry.isDirectory() || !(kept?.isFile() || kept?.isSymbolicLink())) yield path;
  }
}

/** The first link in the layer that one of these paths leads through, and that the user does not have. */
export function linkOnTheWay(layer: Pick<Layer, "parts">, paths: readonly string[]): string | null {
  for (const part of layer.parts) {
    for (const names of paths.map((path) => relativeWithin(part.path, path)?.split("/") ?? [])) {
      const steps = names.map((_, index) => names.slice(0, index + 1).join("/"));
      const link = steps.find((step) => statusOf(join(part.folder, step))?.isSymbolicLink());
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
      return within !== null && statusOf(join(part.folder, within)) !== undefined;
    });
}

function isUnchangedLink(path: string, kept: string): boolean {
  return statusOf(path)?.isSymbolicLink() === true && readlinkSync(path) === readlinkSync(kept);
}

export function statusOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (systemCodeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}
