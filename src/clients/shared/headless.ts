import type { JsonObject } from "../../core/model/json.js";
import type { TextFile } from "../../core/model/run.js";

/** The settings of one unattended session, which runs in a sandbox with a home of its own. */
export interface HeadlessSession {
  /** The gateway's URL, without a version at the end, and the dummy key that it accepts. */
  readonly address: string;
  readonly key: string;
  /** The real key is a subscription's token, which a client presents in another way. */
  readonly isSubscription: boolean;
  readonly model: string | undefined;
  /** A transcript in the client's own format, to resume. */
  readonly history: string | undefined;
}

/** How to start one session. The prompt comes on standard input. A leading `~/` in a path or word is the agent's home. */
export interface HeadlessCommand {
  readonly words: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly files: readonly TextFile[];
}

/** How to run a client unattended, as the agent in a trial. */
export interface HeadlessMode {
  /** Whose API it calls. */
  readonly vendor: "anthropic" | "openai" | "google";
  readonly npmPackage: string;
  /** The instruction file that it loads from a workspace. */
  readonly instructionFile: string;
  /** Its default model has a list price, so a budget can be kept with no model named. */
  readonly hasPricedDefault?: boolean;
  /** A file at the top of an installation that is not npm's, if the program needs all of that installation. */
  readonly installationMarker?: string;
  start(session: HeadlessSession): HeadlessCommand;
  /** What a transcript says that its session has cost so far, in dollars. Null if it does not say, or only guesses. */
  costIn?(transcript: string): number | null;
}

/** Where a transcript can be cut, so that a headless session resumes from just before a recorded failure. */
export interface HistoryFormat {
  /** Whether the model is next to speak after this record, which is a prompt or a tool's result. */
  awaitsReply(record: JsonObject): boolean;
  /** From a transcript's first record: the commit that the session began at. */
  startingCommit?(header: JsonObject): string | null;
  /** From a transcript's first record: false if earlier records are kept elsewhere, so it cannot be resumed. */
  isWhole?(header: JsonObject): boolean;
}

/** Flywheel's own files in the agent's home. */
export const OWN_FOLDER = "~/.flywheel-run";
