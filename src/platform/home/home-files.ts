import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "../system/files.js";
import { holdsOutput, obstacleToOutput, pageKind } from "../system/output-file.js";
import { homePath } from "./layout.js";

/** Files in the home that are made from the store, and that `forget` therefore has to find. */

export const ATLAS = pageKind("atlas");

/**
 * Where the atlas goes unless another file is named. It passes over a file that is not ours, such as flywheel 0.1's.
 * The copy that is fit to share has its own name, so that a tick never puts private text in its place.
 */
export function atlasFile(home: string, { anonymized = false } = {}): string {
  for (let number = 1; ; number++) {
    const path = homePath(home, "atlas").replace(
      /\.html$/,
      `${anonymized ? "-anonymized" : ""}${number > 1 ? `-${number}` : ""}.html`,
    );
    if (!existsSync(path) || obstacleToOutput(path, ATLAS) === null) return path;
  }
}

/** Every atlas at the top of the home, whatever it is called. */
export function atlasFilesIn(home: string): string[] {
  const pages = readdirSync(home).flatMap((name) => (/\.html?$/i.test(name) ? join(home, name) : []));
  return pages.filter((path) => holdsOutput(path, ATLAS));
}

export function recheckFile(home: string, fix: string): string {
  return homePath(home, "rechecks", `${fix}.json`);
}

export function storeFile(folder: string): string {
  return homePath(folder, "store");
}

/** Recent copies of the store, and one of the settings. */
export function copiesFolder(home: string): string {
  return homePath(home, "copies");
}

export function damagedStoresIn(home: string): string[] {
  return namesIn(homePath(home, "damaged")).map((name) => homePath(home, "damaged", name));
}

/** Each store that a repair replaced, in a folder of its own. */
export function damagedFolder(home: string): string {
  return homePath(home, "damaged");
}
