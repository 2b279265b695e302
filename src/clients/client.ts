import type { Outcome } from "../core/model/episode.js";
import type { TranscriptEvent } from "../core/model/events.js";
import type { Scope } from "../core/model/fix.js";
import type { Fetch, JsonObject, Outline } from "../core/model/json.js";
import type { Machine } from "../core/model/machine.js";
import type { Rule } from "../core/model/rule.js";
import type { ShellName } from "../core/model/shells.js";
import type { ForeignDatabase } from "../platform/store/foreign-database.js";
import type { HookProtocol } from "./hook-protocol.js";

/** How to read one client. A record is one line of a JSON Lines file, or a whole JSON document. */
export interface Client {
  /** As in `--agent` and in exports. */
  readonly name: string;
  readonly displayName: string;
  /** Whether this client wrote the record. One such record claims the whole file. */
  recognises(record: JsonObject): boolean;
  /** `saved` is the `state` of the reader that got this far in the file, or null at its start. */
  createReader(saved: unknown, place: TranscriptPlace): TranscriptReader;
  /** Optional, but it makes a client with bulky lines several times faster to read. */
  readonly outline?: Outline;
  /** For a client that keeps its sessions in SQLite. */
  readonly database?: DatabaseFormat;
  /** Matches the paths, with forward slashes, of what the client keeps beside its transcripts. */
  readonly companions?: RegExp;
  /** For a format that benchmarks write: where a run's result is found. */
  readonly verifier?: VerifierFormat;
  /** Its transcripts name the branch that a session began on, and not those that it moved to. */
  readonly namesBranchOnce?: boolean;
  /** For a client that ignores the user's shell. */
  readonly onlyShell?: ShellName;
  /** What it sets in zsh before each command. */
  readonly zshOptions?: readonly string[];
  /** Programs that it builds in and runs in the place of the system's, by the names in their messages. */
  readonly builtInPrograms?: readonly string[];
  /** The client's own tool errors. */
  readonly errors: readonly Rule[];
}

/** A client with a folder of its own on the user's machine, as opposed to a format that any agent may write. */
export interface LocalClient extends Client {
  /** Holds the client's settings and its instructions for every project. */
  configFolder(machine: Machine): string;
  /** The folders or files in which it keeps its sessions. */
  transcriptPaths(machine: Machine): string[];
  /** The file where a note reaches this client and hides no other instructions. It may not exist yet. */
  instructionFile(scope: Scope, machine: Machine): string;
  /** The instruction file that the client would stop loading if a file were created at `path`. */
  hiddenByCreating(path: string): string | null;
  /** Where it looks for Agent Skills, each in a folder of its own. */
  skillsFolder(scope: Scope, machine: Machine): string;
  /** By default, the client loads only this many bytes of a project's instruction files together. */
  readonly instructionLimit: number | null;
}

/** A client in which our hook can enforce guards, record turns and run field trials. */
export interface HookedClient extends LocalClient {
  readonly hooks: HookProtocol;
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

/** For what a client records only in a transcript's surroundings. No id may depend on it, because files move. */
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
  /** For a fresh reader. A string names a row that is damaged. */
  records(): Iterable<JsonObject | string>;
}
