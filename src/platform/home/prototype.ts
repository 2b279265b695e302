import { existsSync } from "node:fs";
import { join } from "node:path";

/** Whether flywheel 0.1 has used the folder. It has the same default home as this release. */
export function holdsOldHome(folder: string): boolean {
  return ["episodes", "harvest-manifest.json", "history.jsonl", "review-queue"].some((name) =>
    existsSync(join(folder, name)),
  );
}
