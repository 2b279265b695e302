import { execFile, spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { onExit } from "signal-exit";

const run = promisify(execFile);

/** Makes a private temporary folder for the callback, and removes it afterwards, even on Ctrl-C. */
export async function withScratchFolder<Result>(
  work: (folder: string) => Promise<Result>,
  prefix = "flywheel-",
): Promise<Result> {
  const { folder, release } = makeScratchFolder(prefix);
  try {
    return await work(folder);
  } finally {
    release();
  }
}

export function withScratchFolderSync<Result>(work: (folder: string) => Result): Result {
  const { folder, release } = makeScratchFolder("flywheel-");
  try {
    return work(folder);
  } finally {
    release();
  }
}

function makeScratchFolder(prefix: string): { folder: string; release(): void } {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), prefix)));
  const forgetExit = onExit(() => removeFolder(folder));
  const release = (): void => {
    forgetExit();
    removeFolder(folder);
  };
  return { folder, release };
}

export function removeFolder(folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch (error) {
    // Toolchains and overlays leave read-only folders behind, which cannot be emptied as they are.
    if (process.platform === "win32") throw error;
    spawnSync("/bin/chmod", ["-R", "u+rwX", folder]);
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Copies a folder, sharing its blocks where the file system can. */
export async function cloneFolder(source: string, destination: string): Promise<void> {
  const flags = process.platform === "darwin" ? ["-cRp"] : ["-a", "--reflink=auto"];
  await run("/bin/cp", [...flags, `${source}/.`, destination]);
}
