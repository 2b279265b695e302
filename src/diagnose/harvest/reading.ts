import { dirname, join } from "node:path";
import type { Client } from "../../clients/client.js";
import { CLIENTS } from "../../clients/registry.js";
import type { TranscriptPlace, TranscriptReader } from "../../clients/shared/transcripts/format.js";
import { memoised } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import { asTime, type Fetch, type JsonObject } from "../../core/model/json.js";
import type { Rule } from "../../core/model/rule.js";
import { clipEnd } from "../../core/model/text.js";
import { safeName } from "../../core/redact/excerpt.js";
import type { Cursor } from "../../platform/store/tables/cursors.js";
import type { Rows } from "../../platform/store/tables/rows.js";
import { readSmallText } from "../../platform/system/files.js";
import { findProject } from "../../platform/system/project.js";
import { labelVersionWith } from "../label/version.js";
import { Assembler, type AssemblerState } from "./assembler.js";
import { Batch } from "./batch.js";
import type { TranscriptFile } from "./discover.js";
import { parseRecords, salvageRecords } from "./records.js";
import { addProblem, addUnknown, emptyTotals, type ReadTotals } from "./report.js";
import { Skimmer } from "./skim.js";

/** The size in the cursor of a file that has not been read to its end. No file has it, so the next run goes on. */
export const UNFINISHED = -1;
const CURSOR_WEIGHT = 1_500;
/** Bounds memory, and how long the write lock is held. */
const FULL_WEIGHT = 512 * 1024;

const asItIs: Fetch = (value) => value;

/** A part of one file, ready to be stored. Its cursor is committed with its rows, or neither is. */
export interface ReadBatch {
  readonly rows: Rows;
  /** Null if the file could not be read, so that it is tried again. */
  readonly cursor: Cursor | null;
  readonly totals: ReadTotals;
  /** About how many bytes it takes. */
  readonly weight: number;
}

export function isLast({ cursor }: ReadBatch): boolean {
  return cursor?.size !== UNFINISHED;
}

/** The settings that affect how a transcript is read. */
export interface ReadSettings {
  readonly userHome: string;
  readonly userRules: readonly Rule[];
}

/** The state that one thread reuses across files. */
export interface ReadContext {
  readonly userRules: readonly Rule[];
  readonly labelVersion: number;
  readonly skimmer: Skimmer;
  findProject(directory: string): string;
  /** Given only to read a run of our own, which harvest would pass over. It gets the rows of every file. */
  readonly ownRun?: Batch;
}

export function createReadContext({ userHome, userRules }: ReadSettings): ReadContext {
  return {
    userRules,
    labelVersion: labelVersionWith(userRules),
    skimmer: new Skimmer(),
    findProject: memoised(1_000, (directory: string) => findProject(directory, userHome)),
  };
}

interface Conversation {
  readonly client: Client;
  readonly reader: TranscriptReader;
  readonly assembler: Assembler;
}

export interface ReadingState {
  readonly reader: unknown;
  readonly assembler: AssemblerState;
}

/** One pass over one file: takes its records, however they are stored, and gives batches. */
export class Reading {
  private readonly batch: Batch;
  private totals = emptyTotals();
  private conversation: Conversation | null = null;

  constructor(
    readonly file: TranscriptFile,
    readonly context: ReadContext,
  ) {
    this.batch = context.ownRun ?? new Batch();
  }

  /** The client that wrote the file, once a record has shown which. */
  get client(): Client | null {
    return this.conversation?.client ?? null;
  }

  /** Whether a batch is due. An episode that is cut in two has to be labelled again from the store, so it is worth going on to its end. */
  get isFull(): boolean {
    const { weight } = this.batch;
    return weight >= FULL_WEIGHT && (weight >= 3 * FULL_WEIGHT || this.conversation?.assembler.isBetweenTurns === true);
  }

  get state(): ReadingState | null {
    return (
      this.conversation && { reader: this.conversation.reader.state, assembler: this.conversation.assembler.state }
    );
  }

  /** Starts a conversation, or carries on with a saved one. */
  begin(client: Client, saved: ReadingState | null = null): Conversation {
    const { batch, file } = this;
    const { findProject, userRules, ownRun } = this.context;
    const place: TranscriptPlace = { path: file.path, readBeside: (name) => this.readBeside(name) };
    const context = { batch, findProject, userRules, undatedAt: file.modifiedAt, isOwnRun: ownRun !== undefined };
    const assembler = new Assembler(client, context, saved?.assembler ?? null);
    this.conversation = { client, reader: client.transcripts.createReader(saved?.reader ?? null, place), assembler };
    return this.conversation;
  }

  take(record: JsonObject, fetch: Fetch = asItIs): void {
    const author = this.client ?? CLIENTS.find((each) => each.transcripts.recognises(record));
    if (!author) return;
    const { reader, assembler } = this.conversation ?? this.begin(author);
    const at = asTime(record.timestamp);
    for (const event of reader.read(record, fetch)) {
      if (event.type !== "unknown") assembler.take(event, at);
      else addUnknown(this.totals, { agent: author.name, type: clipEnd(safeName(event.recordType), 60), count: 1 });
    }
  }

  /** Takes the records in a line of JSON Lines. One that is damaged is reported, and what is whole in it is taken. */
  takeLine(text: string, line: number): void {
    const records = parseRecords(text);
    if (!records) this.reportProblem(line, "is not a JSON object");
    for (const record of records ?? this.wholeRecordsIn(text)) this.take(record);
  }

  private wholeRecordsIn(text: string): readonly JsonObject[] {
    const firstKey = /^\s*\{\s*"([^"]*)"/.exec(text)?.[1];
    // Not every record shows its client, but a client tends to begin them all alike.
    const isRecord = (candidate: JsonObject): boolean =>
      (this.client ? [this.client] : CLIENTS).some((client) => client.transcripts.recognises(candidate)) ||
      (Object.keys(candidate)[0] === firstKey && "timestamp" in candidate);
    return salvageRecords(text, isRecord).records;
  }

  count(bytes: number): void {
    this.totals.bytesRead += bytes;
  }

  /** Records that a line, or the file, was skipped. `message` completes "the line …" or "it …". */
  reportProblem(line: number | null, message: string): void {
    addProblem(this.totals, { path: this.file.path, line, message });
  }

  /** For a file that turns out to be no transcript, whose lines are therefore not damaged. */
  clearProblems(): void {
    this.totals = { ...emptyTotals(), bytesRead: this.totals.bytesRead };
  }

  /** What has been read since the last batch. With no `progress`, the file's cursor stays as it was. */
  takeBatch(progress: Pick<Cursor, "size" | "position" | "state"> | null): ReadBatch {
    const { totals } = this;
    const { path, modifiedAt } = this.file;
    this.totals = emptyTotals();
    const agent = this.client?.name ?? null;
    const cursor = progress && { path, modifiedAt, labelVersion: this.context.labelVersion, agent, ...progress };
    const weight = this.batch.weight + CURSOR_WEIGHT;
    return { rows: this.batch.drain(), cursor, totals, weight };
  }

  private readBeside(name: string): string | null {
    const path = join(dirname(this.file.path), name);
    try {
      return readSmallText(path);
    } catch (error) {
      if (!(error instanceof FlywheelError)) throw error;
      addProblem(this.totals, { path, line: null, message: "cannot be read" });
      return null;
    }
  }
}
