import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { create, extract } from "tar";
import { MEBIBYTE } from "../limits.js";
import type { SandboxSettings } from "../sandbox.js";
import { findSecretPaths, isGitSettings } from "../secrets.js";

/** The limit on an uploaded folder, and on what one command wrote, before compression. */
export const MAX_TRANSFER_BYTES = 1024 * MEBIBYTE;

/** Packs a folder without its secrets. Links are not followed. False if it is too large. */
export async function packFolder(folder: string, file: string, settings: SandboxSettings): Promise<boolean> {
  const hidden = new Set(findSecretPaths([folder], [], settings));
  let bytes = 0;
  const filter = (name: string, { size }: { size: number }): boolean => {
    if (hidden.has(join(folder, name)) || isGitSettings(name)) return false;
    bytes += size;
    return bytes <= MAX_TRANSFER_BYTES;
  };
  await create({ cwd: folder, file, gzip: { level: 1 }, portable: true, filter }, ["."]);
  return bytes <= MAX_TRANSFER_BYTES;
}

/**
 * Puts the plain files of an archive of changes where `listWritten` looks for them. The archive comes from a computer
 * that the command controlled, so nothing else in it is unpacked here, and no more than the limit.
 */
export async function unpackWritten(file: string, folder: string): Promise<void> {
  let bytes = 0;
  mkdirSync(folder, { recursive: true });
  await extract({
    file,
    cwd: folder,
    preserveOwner: false,
    filter(_name, entry) {
      bytes += entry.size;
      return "type" in entry && entry.type === "File" && bytes <= MAX_TRANSFER_BYTES;
    },
  });
}
