import { existsSync, lstatSync, readFileSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { FlywheelError, isMissingFile, messageOf } from "../model/errors.js";

/** Far above any instruction or settings file. */
const MAX_FILE_BYTES = 4 * 1024 * 1024;

/** A small file's bytes, or null if there is no such file. */
export function readSmallFile(path: string): Uint8Array | null {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error("it is not a regular file");
    if (stats.size > MAX_FILE_BYTES) throw new Error(`it is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB`);
    return readFileSync(path);
  } catch (error) {
    if (isMissingFile(error)) return null;
    const message = `Cannot read ${path}: ${messageOf(error)}.`;
    throw new FlywheelError("bad_input", message, "Put that right, or choose another file.", { cause: error });
  }
}

/** Where a write to `path` would really land, whether or not the file, or the target of a link, exists yet. */
export function resolveLinks(path: string, linksLeft = 40): string {
  if (existsSync(path)) return realpathSync(path);
  if (dirname(path) === path) return path;
  const resolved = join(resolveLinks(dirname(path), linksLeft), basename(path));
  if (!lstatSync(resolved, { throwIfNoEntry: false })?.isSymbolicLink()) return resolved;
  if (linksLeft === 0) throw new FlywheelError("bad_input", `${path} is a loop of links.`, "Remove or mend the link.");
  return resolveLinks(resolve(dirname(resolved), readlinkSync(resolved)), linksLeft - 1);
}
