import type { TranscriptEvent } from "../model/events.js";
import type { Scope } from "../model/fix.js";
import type { JsonObject } from "../model/json.js";
import type { Machine } from "../model/machine.js";
import type { Rule } from "../model/rule.js";

/** All that Flywheel knows about one client. */
export interface Agent {
  /** As in `--agent` and in exports. */
  readonly name: string;
  readonly displayName: string;
  /** Holds the client's settings and its instructions for every project. */
  configFolder(machine: Machine): string;
  /** Relative to the config folder. */
  readonly transcriptFolders: readonly string[];
  /** Whether this client wrote the record. One such record claims the whole file. */
  recognises(record: JsonObject): boolean;
  /** `saved` is the `state` of the reader that got this far in the file, or null at its start. */
  createReader(saved: unknown): TranscriptReader;
  /** The client's own tool errors. */
  readonly errors: readonly Rule[];
  /** The file where a note reaches this client and hides no other instructions. It may not exist yet. */
  instructionFile(scope: Scope, machine: Machine): string;
  /** The instruction file that the client would stop loading if a file were created at `path`. */
  hiddenByCreating(path: string): string | null;
  /** The client loads only this many bytes of an instruction file. */
  readonly instructionLimit: number | null;
  readonly hooks: {
    /** The file in the config folder that registers hooks. */
    readonly file: string;
    /** Whether a hook is told the directory that the command will run in, and not just the session's. */
    readonly seeDirectory: boolean;
    /** What the user should know once ours is installed. */
    readonly nextStep: string;
  };
}

/** Turns a transcript's records into events, one at a time and with no I/O. */
export interface TranscriptReader {
  read(record: JsonObject): Iterable<TranscriptEvent>;
  /** Plain JSON, saved between runs. It holds ids and numbers only, because nothing redacts it. */
  readonly state: unknown;
}
