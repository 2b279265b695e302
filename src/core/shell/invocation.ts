import { basename } from "pathe";

/** One program that a command line runs. `timeout 5 npm test | tail` has three: `timeout`, `npm` and `tail`. */
export interface Invocation {
  /** The program and its arguments, unquoted, without redirections or leading assignments. */
  readonly words: readonly string[];
  /** The first word, without its folder. */
  readonly program: string;
  /** Where the first word stands in the command line, which tells this invocation from the others. */
  readonly offset: number;
  /** Where each word stands. Null inside `bash -c '…'` or backticks, where the text is not the command line's own. */
  readonly spans: readonly Span[] | null;
  /** The indices of the words that have a `*`, `?` or `[`, and no quotes to keep the shell from expanding it. */
  readonly globs: readonly number[];
  /** Where the whole simple command starts, with its assignments and wrappers. */
  readonly start: number;
  /** Where its pipeline starts, which is where a `cd` or a `source` would have to go. */
  readonly pipelineStart: number;
  /** How many words come before the command that this one only wraps, as `timeout 5` does. Null for any other. */
  readonly wraps: number | null;
  /** `NAME=value` words set for this command or exported before it. */
  readonly assignments: readonly string[];
  /** Where earlier `cd`s have led: absolute, relative to the starting directory, or null if it cannot be told. */
  readonly directory: string | null;
  /** A pipe, `||` or a later command keeps its exit code from being the command line's. */
  readonly masked: boolean;
  /** It reads a pipe. */
  readonly piped: boolean;
  /** It runs only as a fallback, after `||` or under a condition. */
  readonly conditional: boolean;
  /** A script was sourced or `PATH` was set before it, so its name may mean another program than usual. */
  readonly afterSetup: boolean;
  /** The last script that was sourced before it. */
  readonly sourced: string | null;
}

export type Span = readonly [start: number, end: number];

export interface CommandLine {
  readonly source: string;
  readonly invocations: readonly Invocation[];
}

/** A word without its folder. Few have one, and finding that out is several times faster than taking it off. */
export function nameIn(word: string): string {
  return word.includes("/") || word.includes("\\") ? basename(word) : word;
}
