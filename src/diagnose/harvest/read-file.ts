import { closeSync, openSync } from "node:fs";
import { FlywheelError, messageOf, systemCodeOf } from "../../core/model/errors.js";
import type { Cursor } from "../../platform/store/tables/cursors.js";
import { type ByteSource, decompressedBytes, isCompressed, plainBytes } from "./bytes.js";
import type { TranscriptFile } from "./discover.js";
import { readDatabase } from "./read-database.js";
import { readDocument } from "./read-document.js";
import { readJsonLines } from "./read-lines.js";
import { type ReadBatch, type ReadContext, Reading } from "./reading.js";

const OPENING_BYTES = 4096;
const SQLITE_OPENING = "SQLite format 3\0";
/** The first line of a laid-out document ends inside it: after an opening bracket or a comma. */
const DOCUMENT_OPENING = /^\s*\{(?:[^\n]*[,[{])?[ \t\r]*\n(?![ \t\r\n]*\{")/;

/**
 * Reads what is new in one file, whichever way it is stored. `saved` is its cursor from an earlier run. A file that
 * cannot be read is a finding, not an error.
 */
export function* readTranscript(
  file: TranscriptFile,
  saved: Cursor | null,
  context: ReadContext,
): Generator<ReadBatch> {
  const reading = new Reading(file, context);
  try {
    const isDatabase = yield* readUnlessDatabase(reading, saved);
    if (isDatabase) yield* readDatabase(reading, saved);
  } catch (error) {
    if (!(error instanceof FlywheelError) && systemCodeOf(error) === undefined) throw error;
    reading.complain(null, `cannot be read: ${messageOf(error)}`);
    yield reading.instalment(null);
  }
}

function* readUnlessDatabase(reading: Reading, saved: Cursor | null): Generator<ReadBatch, boolean> {
  const { path, size } = reading.file;
  const fd = openSync(path, "r");
  const bytesFrom = (offset: number, count = (bytes: number): void => reading.count(bytes)): ByteSource => {
    const plain = plainBytes(fd, offset, size);
    const counted: ByteSource = (target) => {
      const bytes = plain(target);
      count(bytes);
      return bytes;
    };
    return isCompressed(path) ? decompressedBytes(path, counted) : counted;
  };
  try {
    const buffer = Buffer.allocUnsafe(OPENING_BYTES);
    const opening = buffer.toString("utf8", 0, size === 0 ? 0 : bytesFrom(0, () => undefined)(buffer));
    if (opening.startsWith(SQLITE_OPENING)) return true;
    if (DOCUMENT_OPENING.test(opening)) yield readDocument(reading, bytesFrom(0));
    else yield* readJsonLines(reading, fd, bytesFrom, saved);
    return false;
  } finally {
    closeSync(fd);
  }
}
