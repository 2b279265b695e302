import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  readSync,
  realpathSync,
  statSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { FlywheelError, fallBackOn, isMissingFile, messageOf } from "../../core/model/errors.js";

/** Far above any instruction or settings file. */
const MAX_FILE_BYTES = 4 * 1024 * 1024;
/** On all the usual file systems. */
const MAX_NAME_BYTES = 255;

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

/** Null also for a file that cannot be read: for a listing, which one such file must not cost. */
export function readIfReadable(path: string): Uint8Array | null {
  try {
    return readSmallFile(path);
  } catch (error) {
    if (error instanceof FlywheelError) return null;
    throw error;
  }
}

/** A small file's text, or null if there is no such file. */
export function readSmallText(path: string): string | null {
  const bytes = readSmallFile(path);
  return bytes && new TextDecoder().decode(bytes);
}

/** The text of a file's first bytes. It is empty if there is no such file. */
export function readStart(path: string, length: number, encoding: BufferEncoding = "utf8"): string {
  if (!existsSync(path)) return "";
  const [file, bytes] = [openSync(path, "r"), Buffer.allocUnsafe(length)];
  try {
    return bytes.toString(encoding, 0, readSync(file, bytes));
  } finally {
    closeSync(file);
  }
}

/** Where a write to `path` would really land, whether or not the file, or the target of a link, exists yet. */
export function resolveLinks(path: string, linksLeft = 40): string {
  if (existsSync(path)) return realpathSync(path);
  if (dirname(path) === path) return path;
  const resolved = join(resolveLinks(dirname(path), linksLeft), basename(path));
  if (!isLink(resolved)) return resolved;
  if (linksLeft === 0) throw new FlywheelError("bad_input", `${path} is a loop of links.`, "Remove or mend the link.");
  return resolveLinks(resolve(dirname(resolved), readlinkSync(resolved)), linksLeft - 1);
}

export function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

/** A path that cannot be reached is no link. Whoever reads or writes it is told why. */
export function isLink(path: string): boolean {
  const codes = ["ENOTDIR", "ENAMETOOLONG", "EACCES"];
  return fallBackOn(codes, false, () => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false);
}

/** Why no file can be at `path`, or null if one is there or can be made. */
export function obstacleAt(path: string): string | null {
  let nearest = path;
  for (; !existsSync(nearest) && dirname(nearest) !== nearest; nearest = dirname(nearest))
    if (Buffer.byteLength(basename(nearest)) > MAX_NAME_BYTES) return "a name in it is too long";
  const isFolder = statSync(nearest, { throwIfNoEntry: false })?.isDirectory() ?? true;
  if (nearest === path) return isFolder ? "it is a folder" : null;
  return isFolder ? null : `${nearest} is not a folder`;
}

/** False if this user may not write to it, or if it lies on a read-only file system. */
export function isWritable(path: string): boolean {
  return fallBackOn(["EACCES", "EROFS", "EPERM"], false, () => {
    accessSync(path, constants.W_OK);
    return true;
  });
}

/** The names in a folder, or none if there is no such folder. */
export function namesIn(folder: string): string[] {
  return fallBackOn(["ENOENT", "ENOTDIR"], [], () => readdirSync(folder));
}
