import { rmSync } from "node:fs";
import { atlasFilesIn, recheckFile } from "../../platform/home/home-files.js";
import { forgetTickDetails } from "../../platform/home/last-tick.js";
import type { Store } from "../../platform/store/store.js";

/** The atlas quotes prompts, commands and errors. The next tick writes it again. */
export function eraseReports({ home }: Store, erasedFixes: readonly string[]): void {
  for (const path of [...atlasFilesIn(home), ...erasedFixes.map((fix) => recheckFile(home, fix))])
    rmSync(path, { force: true });
  forgetTickDetails(home);
}
