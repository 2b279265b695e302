import type { Client } from "../../src/clients/client.js";
import { CLIENTS } from "../../src/clients/registry.js";
import { FlywheelError, messageOf } from "../../src/core/model/errors.js";
import { grouped, listed } from "../../src/core/model/text.js";
import { Assembler } from "../../src/diagnose/harvest/assembler.js";
import { type ByteSource, decompressedBytes, isCompressed } from "../../src/diagnose/harvest/bytes.js";
import { type ReadContext, Reading } from "../../src/diagnose/harvest/reading.js";
import { parseRecords } from "../../src/diagnose/harvest/records.js";
import type { ReadTotals } from "../../src/diagnose/harvest/report.js";
import { type Labelled, type Turn, Turns } from "./turns.js";

export const MAX_FILE_MIB = 32;
const MAX_FILE_BYTES = MAX_FILE_MIB * 2 ** 20;
const MAX_PASTED_LENGTH = 200_000;
const CHUNK_BYTES = 256 * 1024;

export interface Transcript {
  readonly name: string;
  readonly client: Client;
  readonly turns: readonly Turn[];
  /** What was left out. */
  readonly findings: ReadTotals;
}

export interface Pasted {
  readonly command: string;
  readonly output: string;
  /** Null if it is not known. */
  readonly exitCode: number | null;
}

/** Redacts and labels one shell call, by the way that a transcript's calls take. */
export function labelPasted({ command, output, exitCode }: Pasted): Labelled {
  if (command.length + output.length > MAX_PASTED_LENGTH) {
    const remedy = `Paste up to ${grouped(MAX_PASTED_LENGTH)} characters: the start and the end say most.`;
    throw new FlywheelError("bad_input", "That is too long to label here.", remedy);
  }
  const batch = new Turns();
  const anyClient = { ...(CLIENTS[0] as Client), errors: [] };
  const assembler = new Assembler(anyClient, { batch, userRules: [], findProject: String, undatedAt: 0 }, null);
  const request = { tool: "shell", kind: "shell", input: command, directory: null } as const;
  assembler.take({ type: "call", id: "pasted", reply: null, ...request }, null);
  assembler.take({ type: "result", call: "pasted", output, exitCode, flagged: Boolean(exitCode), excuse: null }, null);
  return batch.finish()[0]?.calls[0] as Labelled;
}

/** Reads a file with harvest's own readers. Throws a FlywheelError for what is no transcript. */
export async function readTranscript(file: File): Promise<Transcript> {
  const text = await textOf(file);
  const turns = new Turns();
  // Only harvest's reader of lines wants the rest of a context.
  const context = { userRules: [], findProject: String, ownRun: turns } as unknown as ReadContext;
  const reading = new Reading({ path: file.name, size: file.size, modifiedAt: file.lastModified }, context);
  const whole = parseRecords(text);
  if (whole) for (const record of whole) reading.take(record);
  else for (const [index, line] of text.split("\n").entries()) reading.takeLine(line, index + 1);
  if (!reading.client) throw noTranscript(file, text);
  return { name: file.name, client: reading.client, turns: turns.finish(), findings: reading.takeBatch(null).totals };
}

async function textOf(file: File): Promise<string> {
  if (file.size > MAX_FILE_BYTES) throw tooLarge(file);
  const bytes = await file.arrayBuffer().catch((cause: unknown) => {
    const remedy = "Choose one file, not a folder. If an agent is still writing it, try again.";
    throw new FlywheelError("bad_input", `${file.name} cannot be read.`, remedy, { cause });
  });
  return new Blob(isCompressed(file.name) ? decompress(file, new Uint8Array(bytes)) : [bytes]).text();
}

function decompress(file: File, compressed: Uint8Array): Uint8Array<ArrayBuffer>[] {
  const source = decompressedBytes(file.name, sourceOf(compressed));
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  const buffer = new Uint8Array(CHUNK_BYTES);
  const next = (): Uint8Array<ArrayBuffer> => {
    try {
      return buffer.slice(0, source(buffer));
    } catch (cause) {
      const message = `${file.name} cannot be read: ${messageOf(cause)}.`;
      throw new FlywheelError("bad_input", message, "Choose another copy of it.", { cause });
    }
  };
  for (let total = 0, chunk = next(); chunk.length > 0; chunk = next()) {
    total += chunk.length;
    if (total > MAX_FILE_BYTES) throw tooLarge(file);
    chunks.push(chunk);
  }
  return chunks;
}

function sourceOf(bytes: Uint8Array): ByteSource {
  let offset = 0;
  return (target) => {
    const slice = bytes.subarray(offset, offset + target.length);
    target.set(slice);
    offset += slice.length;
    return slice.length;
  };
}

function tooLarge({ name }: File): FlywheelError {
  const message = `${name} holds more than ${MAX_FILE_MIB} MiB, which is the most that this page reads.`;
  return new FlywheelError("bad_input", message, "`flywheel harvest FILE` reads larger ones.");
}

function noTranscript({ name }: File, text: string): FlywheelError {
  const refuse = (why: string, remedy: string): FlywheelError =>
    new FlywheelError("bad_input", `${name} ${why}.`, remedy);
  if (text.trim() === "") return refuse("is empty", "Choose a session in which the agent did something.");
  if (text.startsWith("SQLite format 3"))
    return refuse("is a database, which this page cannot open", "`flywheel harvest FILE` reads OpenCode's.");
  const formats = listed(CLIENTS.map(({ displayName }) => displayName));
  return refuse("is not a transcript that Flywheel knows, or is cut short", `It reads the JSON of ${formats}.`);
}
