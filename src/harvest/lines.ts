import { createHash } from "node:crypto";
import { readSync } from "node:fs";

/** About sixty times the longest line that a client has been seen to write. */
export const MAX_LINE_BYTES = 64 * 1024 * 1024;
const CHUNK_BYTES = 1024 * 1024;
const FINGERPRINT_BYTES = 2048;
const NEWLINE = 0x0a;

export interface RawLine {
  /** Null if the line is over the size limit. */
  readonly text: string | null;
  /** The offset just past the line. */
  readonly end: number;
  /** False for a last line with no newline, which the client may still be writing. */
  readonly terminated: boolean;
}

/** The lines of a file between two offsets, holding one chunk and one line in memory. */
export function* readLines(fd: number, from: number, to: number): Generator<RawLine> {
  const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, to - from));
  let carried: Buffer[] = [];
  let lineStart = from;
  let offset = from;
  const finish = (last: Buffer, end: number, terminated: boolean): RawLine => {
    const isTooLong = end - lineStart > MAX_LINE_BYTES;
    const text = isTooLong ? null : (carried.length > 0 ? Buffer.concat([...carried, last]) : last).toString();
    carried = [];
    lineStart = end;
    return { text, end, terminated };
  };

  while (offset < to) {
    const filled = chunk.subarray(0, readSync(fd, chunk, 0, Math.min(chunk.length, to - offset), offset));
    if (filled.length === 0) break;
    let start = 0;
    for (let newline = filled.indexOf(NEWLINE); newline >= 0; newline = filled.indexOf(NEWLINE, start)) {
      yield finish(filled.subarray(start, newline), offset + newline + 1, true);
      start = newline + 1;
    }
    offset += filled.length;
    if (offset - lineStart <= MAX_LINE_BYTES) carried.push(Buffer.from(filled.subarray(start)));
  }
  if (offset > lineStart) yield finish(Buffer.alloc(0), offset, false);
}

/** A hash of both ends of a file's first `length` bytes. */
export function fingerprintOf(fd: number, length: number): string {
  const hash = createHash("sha256");
  const sample = Buffer.alloc(Math.min(FINGERPRINT_BYTES, length));
  for (const offset of [0, length - sample.length]) {
    hash.update(sample.subarray(0, readSync(fd, sample, 0, sample.length, offset)));
  }
  return hash.digest("base64url");
}
