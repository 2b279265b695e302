import { join } from "node:path";

/** Files in the home that are made from the store, and that `forget` therefore has to find. */

/** Unless the settings name another. */
export function tickAtlasFile(home: string): string {
  return join(home, "atlas.html");
}

export function recheckFile(home: string, fix: string): string {
  return join(home, "rechecks", `${fix}.json`);
}
