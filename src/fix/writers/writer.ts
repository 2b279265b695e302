import { type ProgramWith, programsWith } from "../../clients/registry.js";
import type { Tokens } from "../../core/model/episode.js";
import type { FixKind } from "../../core/model/fix.js";

const OWN_WRITER_NAMES = ["anthropic", "openai", "echo"] as const;

export type WriterName = ProgramWith<"writer"> | (typeof OWN_WRITER_NAMES)[number];

export const WRITER_NAMES: readonly WriterName[] = [...programsWith("writer"), ...OWN_WRITER_NAMES];

export interface WriteRequest {
  /** For a fix, a JSON document with the task, the forms of a reply and the redacted evidence. For a lesson, text. */
  readonly brief: string;
  /** The system prompt for a lesson, whose reply is one plain sentence. Absent for a fix. */
  readonly system?: string;
  /** The reply needs no more tokens than this, so a model that rambles may be cut short. */
  readonly maxTokens?: number;
  /** The kinds of fix that the brief asks for. */
  readonly kinds: readonly FixKind[];
  /** An empty folder to work in, removed afterwards. An agent's session that starts in it is never harvested. */
  readonly folder: string;
  /** Aborted when the time is up. */
  readonly signal: AbortSignal;
  /** For a writer that learns what its reply is charged for. */
  onUsage?(tokens: Tokens): void;
}

/** Answers a brief with the text of a reply. Whatever it returns is parsed, gated and measured like any other. */
export interface Writer {
  /** Recorded with the fix, and in the ledger. */
  readonly name: string;
  readonly model?: string | undefined;
  /** For a writer that pays by the token: the limit that it puts on a reply, if any, given the request's `maxTokens`. */
  replyLimit?(maxTokens: number | undefined): number | undefined;
  write(request: WriteRequest): Promise<string>;
}

/** Who writes the fixes that no transcript holds. With none of these, and no `writer` in the settings, nobody does. */
export interface WriterOptions {
  /** A built-in writer, or `none` to set the configured writer aside. */
  readonly llm?: WriterName | "none";
  /** A shell command that reads the brief on standard input and prints the reply. */
  readonly llmCommand?: string;
  /** A writer of your own. */
  readonly writer?: Writer;
  readonly model?: string;
  /** The address of an `anthropic` or `openai` endpoint. */
  readonly baseUrl?: string;
  /** For each reply. Three minutes by default. */
  readonly writerTimeoutMs?: number;
}

/** A writer, and how long it may take over one reply. */
export interface WriterConfig {
  readonly writer: Writer;
  readonly timeoutMs: number;
}

export const SYSTEM_PROMPT =
  "You write one small fix for a failure that a coding agent keeps meeting. You have no tools. " +
  "The message is a brief in JSON: do its task, and answer with one JSON object and nothing else.";
