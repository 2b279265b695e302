import { closeSync, openSync } from "node:fs";
import type { Client } from "../../clients/client.js";
import { CLIENTS } from "../../clients/registry.js";
import type { DatabaseSession } from "../../clients/shared/transcripts/format.js";
import { FlywheelError, messageOf, systemCodeOf } from "../../core/model/errors.js";
import type { Cursor } from "../../platform/store/tables/cursors.js";
import { ForeignDatabase } from "../../platform/system/foreign-database.js";
import { type ByteSource, decompressedBytes, isCompressed, MAX_DOCUMENT_BYTES, plainBytes, readText } from "./bytes.js";
import type { TranscriptFile } from "./discover.js";
import { readJsonLines } from "./read-lines.js";
import { type ReadBatch, type ReadContext, Reading, UNFINISHED } from "./reading.js";
import { parseRecords } from "./records.js";

const OPENING_BYTES = 4096;
const SQLITE_OPENING = "SQLite format 3\0";
/** The first line of a laid-out document ends inside it: after an opening bracket or a comma. */
const DOCUMENT_OPENING = /^\s*\{(?:[^\n]*[,[{])?[ \t\r]*\n(?![ \t\r\n]*\{")/;

/**
 * Reads what is new in one file, whichever way it is stored. `saved` is its cursor from an earlier run. A file that
 * cannot be read is reported as a problem, and throws nothing.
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
    reading.reportProblem(null, `cannot be read: ${messageOf(error)}`);
    yield reading.takeBatch(null);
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

/** Reads JSON that is laid out over many lines. Clients rewrite such a file whole, so it is read whole. */
function readDocument(reading: Reading, source: ByteSource): ReadBatch {
  const { size } = reading.file;
  const text = size > MAX_DOCUMENT_BYTES ? null : readText(source);
  const records = text === null ? null : parseRecords(text);
  if (text === null) reading.reportProblem(null, `is a JSON document of more than ${MAX_DOCUMENT_BYTES / 2 ** 20} MiB`);
  else if (!records) reading.reportProblem(null, "is not whole JSON, and will be read again when it changes");
  for (const record of records ?? []) reading.take(record);
  return reading.takeBatch({ size, position: null, state: null });
}

/**
 * Reads the sessions that have changed in a client's SQLite file. Its position is the fingerprints of the sessions
 * that are stored. A time would not do: an import, or a file put in the place of another, brings older sessions.
 */
function* readDatabase(reading: Reading, saved: Cursor | null): Generator<ReadBatch> {
  const database = new ForeignDatabase(reading.file.path);
  const stored = new Set(Array.isArray(saved?.position) ? (saved.position as string[]) : []);
  const current: string[] = [];
  const takeBatch = (size: number, fingerprints: Iterable<string>): ReadBatch => {
    reading.count(database.takeBytesRead());
    return reading.takeBatch({ size, position: [...fingerprints], state: null });
  };

  function* readSession(client: Client, session: DatabaseSession): Generator<ReadBatch> {
    reading.begin(client);
    for (const record of session.records()) {
      if (typeof record === "string") reading.reportProblem(null, `has a damaged row, ${record}`);
      else reading.take(record);
      if (reading.isFull) yield takeBatch(UNFINISHED, stored);
    }
    stored.add(session.fingerprint);
  }

  try {
    const tables = database.tables();
    const client = CLIENTS.find((each) => each.transcripts.database?.tables.every((table) => tables.includes(table)));
    if (client?.transcripts.database) {
      // The file is this client's even if no session is new.
      reading.begin(client);
      for (const session of client.transcripts.database.sessions(database)) {
        current.push(session.fingerprint);
        if (!stored.has(session.fingerprint)) yield* readSession(client, session);
      }
    }
    yield takeBatch(reading.file.size, current);
  } finally {
    database.close();
  }
}
