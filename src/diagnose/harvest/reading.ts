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
import { projectOf } from "../../platform/system/project.js";
import { labelVersionWith } from "../label/version.js";
import { Assembler, type AssemblerState } from "./assembler.js";
import { Batch } from "./batch.js";
import type { TranscriptFile } from "./discover.js";
import { parseRecords, salvageRecords } from "./records.js";
import { addProblem, addUnknown, type Findings, noFindings } from "./report.js";
import { Skimmer } from "./skim.js";

/** The size in the cursor of a file that has not been read to its end. No file has it, so the next run goes on. */
export const UNFINISHED = -1;
const CURSOR_WEIGHT = 1_500;
/** Bounds memory, and how long the write lock is held. */
const FULL_WEIGHT = 512 * 1024;

const asItIs: Fetch = (value) => value;

/** A stretch of one file, ready to be stored. Its cursor is committed with its rows, or neither is. */
export interface ReadBatch {
  readonly rows: Rows;
  /** Null if the file could not be read, so that it is tried again. */
  readonly cursor: Cursor | null;
  readonly findings: Findings;
  /** About how many bytes it takes. */
  readonly weight: number;
}

export function isLast({ cursor }: ReadBatch): boolean {
  return cursor?.size !== UNFINISHED;
}

/** What decides how a transcript is read, besides what it holds. */
export interface ReadSettings {
  readonly userHome: string;
  readonly userRules: readonly Rule[];
}

/** What one thread uses for file after file. */
export interface ReadContext {
  readonly userRules: readonly Rule[];
  readonly labelVersion: number;
  readonly skimmer: Skimmer;
  projectOf(directory: string): string;
  /** Given only to read a run of our own, which harvest would pass over. It gets the rows of every file. */
  readonly ownRun?: Batch;
}

export function createReadContext({ userHome, userRules }: ReadSettings): ReadContext {
  return {
    userRules,
    labelVersion: labelVersionWith(userRules),
    skimmer: new Skimmer(),
    projectOf: memoised(1_000, (directory: string) => projectOf(directory, userHome)),
  };
}

interface Claim {
  readonly agent: Client;
  readonly reader: TranscriptReader;
  readonly assembler: Assembler;
}

export interface ReadingState {
  readonly reader: unknown;
  readonly assembler: AssemblerState;
}

/** One pass over one file: takes its records, however they are stored, and gives instalments. */
export class Reading {
  private readonly batch: Batch;
  private findings = noFindings();
  private claim: Claim | null = null;

  constructor(
    readonly file: TranscriptFile,
    readonly context: ReadContext,
  ) {
    this.batch = context.ownRun ?? new Batch();
  }

  /** The client that wrote the file, once a record has shown which. */
  get agent(): Client | null {
    return this.claim?.agent ?? null;
  }

  /** An episode that is cut in two has to be labelled again from the store, so it is worth going on to its end. */
  get isFull(): boolean {
    const { weight } = this.batch;
    return weight >= FULL_WEIGHT && (weight >= 3 * FULL_WEIGHT || this.claim?.assembler.isBetweenTurns === true);
  }

  get state(): ReadingState | null {
    return this.claim && { reader: this.claim.reader.state, assembler: this.claim.assembler.state };
  }

  /** Starts a conversation, or carries on with a saved one. */
  begin(agent: Client, saved: ReadingState | null = null): Claim {
    const { batch, file } = this;
    const { projectOf, userRules, ownRun } = this.context;
    const place: TranscriptPlace = { path: file.path, readBeside: (name) => this.readBeside(name) };
    const surroundings = { batch, projectOf, userRules, undatedAt: file.modifiedAt, isOwnRun: ownRun !== undefined };
    const assembler = new Assembler(agent, surroundings, saved?.assembler ?? null);
    this.claim = { agent, reader: agent.transcripts.createReader(saved?.reader ?? null, place), assembler };
    return this.claim;
  }

  take(record: JsonObject, fetch: Fetch = asItIs): void {
    const author = this.agent ?? CLIENTS.find((each) => each.transcripts.recognises(record));
    if (!author) return;
    const { reader, assembler } = this.claim ?? this.begin(author);
    const at = asTime(record.timestamp);
    for (const event of reader.read(record, fetch)) {
      if (event.type !== "unknown") assembler.take(event, at);
      else addUnknown(this.findings, { agent: author.name, type: clipEnd(safeName(event.recordType), 60), count: 1 });
    }
  }

  /** Takes the records in a line of JSON Lines. One that is damaged is reported, and what is whole in it is taken. */
  takeLine(text: string, line: number): void {
    const records = parseRecords(text);
    if (!records) this.complain(line, "is not a JSON object");
    for (const record of records ?? this.wholeRecordsIn(text)) this.take(record);
  }

  private wholeRecordsIn(text: string): readonly JsonObject[] {
    const firstKey = /^\s*\{\s*"([^"]*)"/.exec(text)?.[1];
    // Not every record shows its client, but a client tends to begin them all alike.
    const isRecord = (candidate: JsonObject): boolean =>
      (this.agent ? [this.agent] : CLIENTS).some((agent) => agent.transcripts.recognises(candidate)) ||
      (Object.keys(candidate)[0] === firstKey && "timestamp" in candidate);
    return salvageRecords(text, isRecord).records;
  }

  count(bytes: number): void {
    this.findings.bytesRead += bytes;
  }

  /** `message` goes on from "the line" or "it". */
  complain(line: number | null, message: string): void {
    addProblem(this.findings, { path: this.file.path, line, message });
  }

  /** What is no transcript has no damaged lines. */
  withdrawComplaints(): void {
    this.findings = { ...noFindings(), bytesRead: this.findings.bytesRead };
  }

  /** What has been read since the last instalment. With no `progress`, the file's cursor stays as it was. */
  instalment(progress: Pick<Cursor, "size" | "position" | "state"> | null): ReadBatch {
    const { findings } = this;
    const { path, modifiedAt } = this.file;
    this.findings = noFindings();
    const agent = this.agent?.name ?? null;
    const cursor = progress && { path, modifiedAt, labelVersion: this.context.labelVersion, agent, ...progress };
    const weight = this.batch.weight + CURSOR_WEIGHT;
    return { rows: this.batch.drain(), cursor, findings, weight };
  }

  private readBeside(name: string): string | null {
    const path = join(dirname(this.file.path), name);
    try {
      return readSmallText(path);
    } catch (error) {
      if (!(error instanceof FlywheelError)) throw error;
      addProblem(this.findings, { path, line: null, message: "cannot be read" });
      return null;
    }
  }
}
