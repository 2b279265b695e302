import { readSync } from "node:fs";
import { Gunzip } from "fflate";
import { Decompress } from "fzstd";
import { FlywheelError, messageOf } from "../../core/model/errors.js";

/** Fills as much of `target` as it can with what comes next, and says how much that was: none at the end. */
export type ByteSource = (target: Uint8Array) => number;

/** Small, because a slice can grow ten-thousandfold. */
const COMPRESSED_SLICE_BYTES = 4096;
/** A document is parsed whole, which takes several times its size in memory. */
export const MAX_DOCUMENT_BYTES = 256 * 1024 * 1024;
const CHUNK_BYTES = 256 * 1024;

export function isCompressed(path: string): boolean {
  return /\.(?:zst|gz)$/.test(path);
}

export function plainBytes(fd: number, from: number, to: number): ByteSource {
  let offset = from;
  return (target) => {
    const count = readSync(fd, target, 0, Math.min(target.length, to - offset), offset);
    offset += count;
    return count;
  };
}

export function decompressedBytes(path: string, compressed: ByteSource): ByteSource {
  const ready: Uint8Array[] = [];
  const stream = new (path.endsWith(".gz") ? Gunzip : Decompress)((chunk: Uint8Array) => {
    if (chunk.length > 0) ready.push(chunk);
  });
  let hasEnded = false;
  return (target) => {
    while (ready.length === 0 && !hasEnded) {
      const slice = new Uint8Array(COMPRESSED_SLICE_BYTES);
      const count = compressed(slice);
      hasEnded = count === 0;
      try {
        stream.push(slice.subarray(0, count), hasEnded);
      } catch (cause) {
        const message = `its compression is damaged (${messageOf(cause)})`;
        throw new FlywheelError("bad_input", message, "Restore the file.", { cause });
      }
    }
    const chunk = ready.shift() ?? new Uint8Array();
    if (chunk.length > target.length) ready.unshift(chunk.subarray(target.length));
    target.set(chunk.subarray(0, target.length));
    return Math.min(chunk.length, target.length);
  };
}

/** All of a source. Null if it is longer than a document may be. */
export function readText(source: ByteSource): string | null {
  const chunks: Buffer[] = [];
  for (let total = 0; total <= MAX_DOCUMENT_BYTES; ) {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    const count = source(chunk);
    if (count === 0) return Buffer.concat(chunks).toString();
    chunks.push(chunk.subarray(0, count));
    total += count;
  }
  return null;
}
