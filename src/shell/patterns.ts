import type { Invocation } from "./invocation.js";

/** The options whose value is a file pattern that the program matches itself, and that the shell should leave alone. */
const PATTERN_OPTIONS: readonly (readonly [program: RegExp, option: RegExp])[] = [
  [/^[ef]?grep$/, /^--(?:include|exclude|exclude-dir)$/],
  [/^rg$/, /^(?:-g|--i?glob)$/],
  [/^find$/, /^-i?(?:name|path|wholename)$/],
  [/^(?:tar|rsync)$/, /^--(?:include|exclude)$/],
];
/** Quotes would also switch off braces, `~` and variables, which only the shell expands. */
const ONLY_A_GLOB = /^[\p{L}\p{N}_@%+=:,./*?[\]!^-]+$/u;

/** The indices of the words that are patterns for the program, but stand unquoted. */
export function unquotedPatterns({ program, words, globs, spans }: Invocation): number[] {
  const option = PATTERN_OPTIONS.find(([name]) => name.test(program))?.[1];
  if (!option || spans === null) return [];
  return globs.filter((at) => {
    const word = words[at] as string;
    const name = word.startsWith("-") ? word.split("=", 1)[0] : words[at - 1];
    return ONLY_A_GLOB.test(word) && option.test(name ?? "");
  });
}
