import { createHash } from "node:crypto";
import { readSync } from "node:fs";
import { clientNamed } from "../../clients/registry.js";
import type { Cursor } from "../../platform/store/tables/cursors.js";
import { type ByteSource, isCompressed } from "./bytes.js";
import { type ReadBatch, type Reading, type ReadingState, UNFINISHED } from "./reading.js";
import { parseRecords, salvageRecords } from "./records.js";
import type { Skimmer } from "./skim.js";

/** Transcripts can open with a long run of bookkeeping. A file that no client has recognised by this line is given up. */
const MAX_UNRECOGNISED_LINES = 2_000;
const FINGERPRINT_BYTES = 2048;

interface LinePosition {
  /** The bytes and lines read so far. */
  readonly offset: number;
  readonly line: number;
  /** A hash of what has been read, to notice a file that was rewritten. */
  readonly fingerprint: string;
}

/** Reads what has been appended to a JSON Lines file, or all of one that has changed in another way. */
export function* readJsonLines(
  reading: Reading,
  fd: number,
  bytesFrom: (offset: number) => ByteSource,
  saved: Cursor | null,
): Generator<ReadBatch> {
  const { file } = reading;
  const { skimmer } = reading.context;
  const resumed = saved && resumablePosition(fd, file.size, saved);
  if (resumed && saved.agent) reading.begin(clientNamed(saved.agent), saved.state as ReadingState);
  let { offset, line } = resumed ?? { offset: 0, line: 0 };
  const takeBatch = (size: number): ReadBatch => {
    // Where a compressed file left off cannot be found again.
    if (isCompressed(file.path) || !reading.client) return reading.takeBatch({ size, position: null, state: null });
    const position: LinePosition = { offset, line, fingerprint: readFingerprint(fd, offset) };
    return reading.takeBatch({ size, position, state: reading.state });
  };

  for (const span of readLines(bytesFrom(offset), skimmer)) {
    if (span.kind === "lines") {
      for (let start = span.start; start < span.end; ) {
        const end = takeLine(reading, start, ++line) + 1;
        offset += end - start;
        start = end;
        if (reading.isFull) yield takeBatch(UNFINISHED);
      }
    } else if (span.kind === "overlong") {
      reading.reportProblem(line + 1, `is longer than ${MAX_LINE_BYTES / 2 ** 20} MiB`);
      if (span.isFinished) [offset, line] = [offset + span.bytes, line + 1];
    } else if (takeUnfinished(reading, skimmer.window.toString("utf8", span.start, span.end), line + 1)) {
      offset += span.end - span.start;
    }
    if (!reading.client && line >= MAX_UNRECOGNISED_LINES) break;
  }
  if (!reading.client) reading.clearProblems();
  yield takeBatch(file.size);
}

/** Takes the line at `start` in the window, and says where its newline is. */
function takeLine(reading: Reading, start: number, line: number): number {
  const { skimmer } = reading.context;
  const outline = reading.client?.transcripts.outline;
  const skimmedTo = outline ? skimmer.skim(start, outline) : null;
  if (skimmedTo !== null) {
    const record = skimmer.record();
    if (record) reading.take(record, skimmer.fetch);
    return skimmedTo;
  }
  const end = skimmer.window.indexOf(NEWLINE, start);
  reading.takeLine(skimmer.window.toString("utf8", start, end), line);
  return end;
}

/** A last line with no newline is left for next time, unless it ends in what can only be a whole record. */
function takeUnfinished(reading: Reading, text: string, line: number): boolean {
  const isWhole = parseRecords(text) !== null || salvageRecords(text, () => false).endsWhole;
  if (isWhole) reading.takeLine(text, line);
  return isWhole;
}

function resumablePosition(fd: number, size: number, saved: Cursor): LinePosition | null {
  const position = saved.position as LinePosition | null;
  // Clients only append. A file that changed without growing was edited, perhaps where no fingerprint looks.
  const hasGrown = position !== null && size > saved.size && size >= position.offset;
  return hasGrown && readFingerprint(fd, position.offset) === position.fingerprint ? position : null;
}

/** A hash of both ends of a file's first `length` bytes. */
function readFingerprint(fd: number, length: number): string {
  const hash = createHash("sha256");
  const sample = Buffer.alloc(Math.min(FINGERPRINT_BYTES, length));
  for (const offset of [0, length - sample.length]) {
    hash.update(sample.subarray(0, readSync(fd, sample, 0, sample.length, offset)));
  }
  return hash.digest("base64url");
}

/** About sixty times the longest line that a client has been seen to write. */
export const MAX_LINE_BYTES = 64 * 1024 * 1024;
export const NEWLINE = 0x0a;
/** Small enough to stay in the processor's cache between being read and being skimmed. */
const CHUNK_BYTES = 256 * 1024;

/**
 * The next span of a file. `lines` and `unfinished` lie in the window, from `start` to `end`, until the next is
 * asked for. An `unfinished` line has no newline, and the client may still be writing it. An `overlong` one is gone.
 */
export type LineSpan =
  | { readonly kind: "lines" | "unfinished"; readonly start: number; readonly end: number }
  | { readonly kind: "overlong"; readonly bytes: number; readonly isFinished: boolean };

/** Holds no more in memory than one chunk and one line. */
export function* readLines(source: ByteSource, into: Pick<Skimmer, "window" | "widen">): Generator<LineSpan> {
  /** The length of the unfinished line that is kept at the start of the window. */
  let held = 0;
  /** The bytes skipped so far of a line that is over the limit. */
  let dropped = 0;
  while (true) {
    into.widen(held + CHUNK_BYTES);
    const { window } = into;
    const chunk = window.subarray(held, Math.min(held + CHUNK_BYTES, MAX_LINE_BYTES + 1));
    const fresh = chunk.subarray(0, source(chunk));
    if (fresh.length === 0) break;
    const lastNewline = fresh.lastIndexOf(NEWLINE);
    if (lastNewline < 0) {
      held += fresh.length;
      if (dropped > 0 || held > MAX_LINE_BYTES) [dropped, held] = [dropped + held, 0];
      continue;
    }
    const start = dropped > 0 ? fresh.indexOf(NEWLINE) + 1 : 0;
    if (dropped > 0) yield { kind: "overlong", bytes: dropped + start, isFinished: true };
    const end = held + lastNewline + 1;
    yield { kind: "lines", start, end };
    held = window.copy(window, 0, end, held + fresh.length);
    dropped = 0;
  }
  if (dropped > 0) yield { kind: "overlong", bytes: dropped, isFinished: false };
  if (held > 0) yield { kind: "unfinished", start: 0, end: held };
}
