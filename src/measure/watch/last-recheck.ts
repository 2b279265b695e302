import { homePath } from "../../platform/home/layout.js";
import { readStateFile, writeStateFile } from "../../platform/home/state-file.js";
import type { Recheck } from "./record.js";

/** A re-check says whether a fix is still needed, not whether it is right, so it is kept apart from the evidence. */
export function readLastRecheck(home: string, fix: string): Recheck | null {
  return readStateFile(homePath(home, "rechecks", `${fix}.json`));
}

export function saveRecheck(home: string, fix: string, recheck: Recheck): void {
  writeStateFile(homePath(home, "rechecks", `${fix}.json`), recheck);
}
