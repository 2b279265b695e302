import type { ByteSource } from "./bytes.js";
import type { ReadBatch, Reading } from "./reading.js";
import { parseRecords } from "./records.js";

/** A document is parsed whole, which takes several times its size in memory. */
export const MAX_DOCUMENT_BYTES = 256 * 1024 * 1024;
const CHUNK_BYTES = 256 * 1024;

/** Reads JSON that is laid out over many lines. Clients rewrite such a file whole, so it is read whole. */
export function readDocument(reading: Reading, source: ByteSource): ReadBatch {
  const { size } = reading.file;
  const text = size > MAX_DOCUMENT_BYTES ? null : readText(source);
  const records = text === null ? null : parseRecords(text);
  if (text === null) reading.reportProblem(null, `is a JSON document of more than ${MAX_DOCUMENT_BYTES / 2 ** 20} MiB`);
  else if (!records) reading.reportProblem(null, "is not whole JSON, and will be read again when it changes");
  for (const record of records ?? []) reading.take(record);
  return reading.takeBatch({ size, position: null, state: null });
}

/** Null if it is past the limit. */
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
