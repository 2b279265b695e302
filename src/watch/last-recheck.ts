import { join } from "node:path";
import { readStateFile, writeStateFile } from "../system/state-file.js";
import type { Recheck } from "./record.js";

/** A re-check says whether a fix is still needed, not whether it is right, so it is kept apart from the evidence. */
function pathOf(home: string, fix: string): string {
  return join(home, "rechecks", `${fix}.json`);
}

export function lastRecheck(home: string, fix: string): Recheck | null {
  return readStateFile(pathOf(home, fix));
}

export function keepRecheck(home: string, fix: string, recheck: Recheck): void {
  writeStateFile(pathOf(home, fix), recheck);
}
