import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";

/** Gives a function that makes a folder with these files. All are removed after the file's tests. */
export function scratchFolders() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "flywheel-test-")));
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  return (files = {}, folder = mkdtempSync(join(root, "suite-"))) => {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    return folder;
  };
}
