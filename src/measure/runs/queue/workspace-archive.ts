import { realpathSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { create, Unpack } from "tar";
import { FlywheelError } from "../../../core/model/errors.js";
import { isWithin } from "../../../core/model/paths.js";
import { MEBIBYTE, mebibytes } from "../../../platform/sandbox/limits.js";
import { hashFolder } from "../snapshots.js";
import { requireNoCredential } from "./credentials.js";

/** A snapshot, packed to go through Redis. */

const MAX_PACKED_BYTES = 128 * MEBIBYTE;
const MAX_UNPACKED_BYTES = 1024 * MEBIBYTE;

export async function packWorkspace(folder: string, limit = MAX_PACKED_BYTES): Promise<Buffer> {
  const chunks: Buffer[] = [];
  const names: string[] = [];
  let [packed, unpacked] = [0, 0];
  const fits = (): boolean => packed <= limit && unpacked <= MAX_UNPACKED_BYTES;
  const filter = (name: string, { size }: { size: number }): boolean => {
    names.push(name);
    unpacked += size;
    return fits();
  };
  for await (const chunk of create({ cwd: folder, gzip: true, portable: true, filter }, ["."])) {
    packed += chunk.length;
    if (fits()) chunks.push(chunk);
  }
  for (const name of names) requireNoCredential(folder, name);
  if (fits()) return Buffer.concat(chunks);
  throw new FlywheelError(
    "bad_input",
    `A task's workspace is too large for the queue, which takes ${mebibytes(limit)} packed and ${mebibytes(MAX_UNPACKED_BYTES)} unpacked.`,
    "Run it without --queue.",
  );
}

/** Fills an empty folder, and throws unless it then has this hash. */
export async function unpackWorkspace(archive: Buffer, hash: string, folder: string): Promise<void> {
  const links: { path: string; target: string }[] = [];
  let bytes = 0;
  const unpack = new Unpack({
    cwd: folder,
    strict: true,
    preserveOwner: false,
    // A file of zeros packs to almost nothing. It is the size that is limited, below.
    maxDecompressionRatio: Number.POSITIVE_INFINITY,
    filter(path, entry) {
      if (!("type" in entry)) return false;
      bytes += entry.size;
      if (bytes > MAX_UNPACKED_BYTES) unpack.abort(new Error(`it holds more than ${mebibytes(MAX_UNPACKED_BYTES)}`));
      if (entry.type === "SymbolicLink") links.push({ path, target: entry.linkpath ?? "" });
      return bytes <= MAX_UNPACKED_BYTES && ["File", "Directory", "Link"].includes(entry.type);
    },
  });
  await new Promise((resolve, reject) => unpack.on("close", resolve).on("error", reject).end(archive));
  // A link may lead anywhere, so they come last and nothing is written through one.
  const root = realpathSync(folder);
  for (const { path, target } of links) {
    const parent = dirname(join(root, path));
    if (!isWithin(root, parent) || realpathSync(parent) !== parent) throw new Error("a link lies outside it");
    symlinkSync(target, join(root, path));
  }
  if (hashFolder(folder) !== hash) throw new Error("its files do not have its hash");
}
