import { join } from "pathe";
import { quote } from "shell-quote";
import { startsWith } from "../model/collections.js";
import { type Correction, nameOf } from "../model/correction.js";
import { relativeWithin } from "../model/paths.js";
import type { CommandLine, Invocation, Span } from "./invocation.js";
import { directoryOf } from "./parse.js";

/** Where a command line starts, and the project that it belongs to. */
export interface CallLocation {
  readonly directory: string | null;
  readonly project: string | null;
}

interface Splice {
  readonly start: number;
  readonly end: number;
  readonly insert: string;
}

/** The options whose value is a file pattern that the program matches itself, and that the shell should leave alone. */
const PATTERN_OPTIONS: readonly (readonly [program: RegExp, option: RegExp])[] = [
  [/^[ef]?grep$/, /^--(?:include|exclude|exclude-dir)$/],
  [/^rg$/, /^(?:-g|--i?glob)$/],
  [/^find$/, /^-i?(?:name|path|wholename)$/],
  [/^zip$/, /^-[xi]$/],
  [/^(?:tar|rsync)$/, /^--(?:include|exclude)$/],
];
/** Quotes would also switch off braces, `~` and variables, which only the shell expands. */
const ONLY_A_GLOB = /^[\p{L}\p{N}_@%+=:,./*?[\]!^-]+$/u;

/** An invocation's directory, relative to its project. */
export function placeInProject(invocation: Invocation, { directory, project }: CallLocation): string | null {
  const absolute = directoryOf(invocation, directory);
  return absolute === null || project === null ? null : relativeWithin(project, absolute);
}

/** Whether the invocation makes the mistake that the correction speaks of. */
export function makesMistake({ command, change }: Correction, invocation: Invocation, where: CallLocation): boolean {
  const { words } = invocation;
  if (!startsWith(words, command)) return false;
  switch (change.kind) {
    case "prefix":
      return change.to.length <= change.from.length || !startsWith(words, change.to);
    case "unwrap":
      return invocation.wraps !== null;
    case "flags":
      if (change.drop.length > 0) return indexOfRun(words, change.drop) >= 0;
      return !change.add.every((word) => !word.startsWith("-") || words.some((own) => nameOf(own) === nameOf(word)));
    case "variables":
      return !change.assignments.every((wanted) =>
        invocation.assignments.some((own) => nameOf(own) === nameOf(wanted)),
      );
    case "source":
      return !invocation.afterSetup;
    case "directory":
      return placeInProject(invocation, where) === change.from;
    case "quote":
      return unquotedPatterns(invocation).length > 0;
  }
}

/** An invocation's flags, without their values. */
export function flagsOf({ words }: Invocation): string[] {
  return words.filter((word) => word.startsWith("-")).map(nameOf);
}

/** The command line with every such mistake put right and all else as typed. */
export function correctCommandLine(correction: Correction, line: CommandLine, where: CallLocation): string {
  const splices = line.invocations
    .filter((invocation) => makesMistake(correction, invocation, where))
    .flatMap((invocation) => splicesFor(correction, invocation, where))
    .sort((a, b) => b.start - a.start);
  return splices.reduce((text, { start, end, insert }) => text.slice(0, start) + insert + text.slice(end), line.source);
}

function splicesFor({ change }: Correction, invocation: Invocation, where: CallLocation): Splice | Splice[] {
  const { spans, words, start, pipelineStart } = invocation;
  if (spans === null) return [];
  const startOf = (index: number): number => (spans[index] as Span)[0];
  const endOf = (index: number): number => (spans[Math.min(index, spans.length - 1)] as Span)[1];
  const insertAt = (at: number, insert: string): Splice => ({ start: at, end: at, insert });
  // The words of a change are plain, so they need no quoting.
  switch (change.kind) {
    case "prefix":
      return { start: startOf(0), end: endOf(change.from.length - 1), insert: change.to.join(" ") };
    case "unwrap":
      return { start: startOf(0), end: startOf(invocation.wraps ?? 0), insert: "" };
    case "flags": {
      const insert = change.add.map((word) => ` ${word}`).join("");
      if (change.drop.length === 0)
        return insertAt(endOf((change.after === "end" ? words.length : change.after) - 1), insert);
      const at = indexOfRun(words, change.drop);
      return { start: startOf(at), end: endOf(at + change.drop.length - 1), insert: insert.trimStart() };
    }
    case "variables":
      return insertAt(start, `${change.assignments.join(" ")} `);
    case "source":
      return insertAt(pipelineStart, `source ${change.script} && `);
    case "directory":
      return insertAt(pipelineStart, `cd ${quote([join(where.project ?? ".", change.to)])} && `);
    case "quote":
      return unquotedPatterns(invocation).map((at) => ({
        start: startOf(at),
        end: endOf(at),
        insert: (words[at] as string).replace(/^(--[\w-]+=)?(.*)$/, "$1'$2'"),
      }));
  }
}

function indexOfRun(words: readonly string[], run: readonly string[]): number {
  return words.findIndex((_word, at) => at > 0 && run.every((word, index) => words[at + index] === word));
}

/** The indices of the words that are patterns for the program, but stand unquoted. */
export function unquotedPatterns({ program, words, globs, spans }: Invocation): number[] {
  if (spans === null) return [];
  return globs.filter((at) => {
    const word = words[at] as string;
    const name = word.startsWith("-") ? word.split("=", 1)[0] : words[at - 1];
    const isValue = PATTERN_OPTIONS.some(([owner, option]) => owner.test(program) && option.test(name ?? ""));
    return ONLY_A_GLOB.test(word) && (isValue || (program === "git" && isPathspec(words, at)));
  });
}

/** Whether the word is a pathspec of a subcommand that only reads: git's own patterns reach into every subfolder. */
function isPathspec(words: readonly string[], at: number): boolean {
  const subcommand = words[1] ?? "";
  return subcommand === "ls-files" || (/^(?:grep|log|diff)$/.test(subcommand) && words.slice(0, at).includes("--"));
}
