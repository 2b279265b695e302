import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { holdsOutput, obstacleToOutput, pageKind } from "../system/output-file.js";
import { homePath } from "./layout.js";

export const ATLAS = pageKind("atlas");

/**
 * Where the atlas goes unless another file is named. It passes over a file that is not ours, such as flywheel 0.1's.
 * The copy that is fit to share has its own name, so that a tick never puts private text in its place.
 */
export function atlasFile(home: string, { anonymized = false } = {}): string {
  for (let number = 1; ; number++) {
    const suffix = `${anonymized ? "-anonymized" : ""}${number > 1 ? `-${number}` : ""}`;
    const path = homePath(home, "atlas").replace(/\.html$/, `${suffix}.html`);
    if (!existsSync(path) || obstacleToOutput(path, ATLAS) === null) return path;
  }
}

/** Every atlas at the top of the home, whatever it is called. */
export function findAtlasFiles(home: string): string[] {
  const pages = readdirSync(home).flatMap((name) => (/\.html?$/i.test(name) ? join(home, name) : []));
  return pages.filter((path) => holdsOutput(path, ATLAS));
}
