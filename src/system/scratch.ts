import { execFile } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

const run = promisify(execFile);

/** Lends a private temporary folder, and removes it afterwards. */
export async function withScratchFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "flywheel-")));
  try {
    return await work(folder);
  } finally {
    // Toolchains leave read-only folders behind, which cannot be emptied as they are.
    if (process.platform !== "win32") await run("/bin/chmod", ["-R", "u+rwX", folder]);
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Copies a folder, sharing its blocks where the file system can. */
export async function cloneFolder(source: string, destination: string): Promise<void> {
  const flags = process.platform === "darwin" ? ["-cRp"] : ["-a", "--reflink=auto"];
  await run("/bin/cp", [...flags, `${source}/.`, destination]);
}
