import type { Invocation } from "./invocation.js";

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

/** Only of a subcommand that reads: git's own patterns reach into every subfolder. */
function isPathspec(words: readonly string[], at: number): boolean {
  const subcommand = words[1] ?? "";
  return subcommand === "ls-files" || (/^(?:grep|log|diff)$/.test(subcommand) && words.slice(0, at).includes("--"));
}
