import type { CallResult } from "../../../core/model/call.js";
import type { Outcome, Reply } from "../../../core/model/episode.js";
import type { TranscriptEvent } from "../../../core/model/events.js";
import type { Fetch, JsonObject, Outline } from "../../../core/model/json.js";
import type { ForeignDatabase } from "../../../platform/system/foreign-database.js";

/** How to read a client's transcripts. A record is one line of a JSON Lines file, or a whole JSON document. */
export interface TranscriptFormat {
  /** Whether this client wrote the record. One such record claims the whole file. */
  recognises(record: JsonObject): boolean;
  /** `saved` is the `state` of the reader that got this far in the file, or null at its start. */
  createReader(saved: unknown, place: TranscriptPlace): TranscriptReader;
  /** The fields that the reader uses. With it, a client with bulky lines is several times faster to read. */
  readonly outline?: Outline;
  /** For a client that keeps its sessions in SQLite. */
  readonly database?: DatabaseFormat;
  /** Matches the paths, with forward slashes, of what the client keeps beside its transcripts. */
  readonly companions?: RegExp;
  /** For a format that benchmarks write: where a run's result is found. */
  readonly verifier?: VerifierFormat;
  /** Its transcripts name the branch that a session began on, and not those that it moved to. */
  readonly namesBranchOnce?: boolean;
}

/** Turns a transcript's records into events, one at a time and with no I/O. */
export interface TranscriptReader {
  read(record: JsonObject, fetch: Fetch): Iterable<TranscriptEvent>;
  /**
   * Plain JSON of a bounded size, saved between runs. Nothing redacts it, so a reader keeps ids and numbers there, and
   * redacts any text that it needs, such as a directory.
   */
  readonly state: unknown;
}

export type Usage = Pick<Reply, "inputTokens" | "cachedTokens" | "outputTokens">;

export const NO_USAGE: Usage = { inputTokens: 0, cachedTokens: 0, outputTokens: 0 };

/** What a reader builds a result on: nothing printed, and no sign of failure. */
export const EMPTY_RESULT: CallResult = { output: "", exitCode: null, flagged: false, excuse: null };

/** A transcript's path and neighbours, for what a client records only there. No id may depend on it, because files move. */
export interface TranscriptPlace {
  readonly path: string;
  /** The text of a small file, named relative to the transcript's folder, or null if there is none. */
  readBeside(name: string): string | null;
}

export interface VerifierFormat {
  /** The files in which a verifier may have left its result for the run at `path`. The first that exists decides. */
  filesBeside(path: string): ResultFile[];
  /** The parts of the run's own record that may hold a result. */
  partsInside(record: JsonObject): unknown[];
}

export interface ResultFile {
  readonly path: string;
  /** Takes the file's JSON. Null if it holds no result for this run. */
  read(content: unknown): Outcome | null;
}

export interface DatabaseFormat {
  /** A database that has all of these is this client's. */
  readonly tables: readonly string[];
  sessions(database: ForeignDatabase): Iterable<DatabaseSession>;
}

export interface DatabaseSession {
  /** Short, unlike any other session's, and new whenever this one changes. Only then are its records read. */
  readonly fingerprint: string;
  /** Its records, for a new reader. A string names a row that is damaged. */
  records(): Iterable<JsonObject | string>;
}
