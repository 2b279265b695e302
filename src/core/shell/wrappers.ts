interface Wrapper {
  /** Flags that take the next word as their value. */
  readonly valued?: readonly string[];
  /** Plain arguments of its own, such as a duration. */
  readonly operands?: number;
}

const TIMEOUT: Wrapper = { valued: ["-s", "-k", "--signal", "--kill-after"], operands: 1 };

/** Programs that run the rest of their words as a command, without changing which program that is or who runs it. */
const WRAPPERS = new Map<string, Wrapper>([
  ["timeout", TIMEOUT],
  ["gtimeout", TIMEOUT],
  ["env", { valued: ["-u", "--unset"] }],
  ["time", { valued: ["-f", "-o"] }],
  ["nice", { valued: ["-n"] }],
  ["nohup", {}],
  ["exec", {}],
  ["command", {}],
  ["stdbuf", { valued: ["-i", "-o", "-e"] }],
  ["xargs", { valued: ["-I", "-n", "-P", "-L", "-d", "-s", "-a", "-E"] }],
]);

export function isAssignment(word: string): boolean {
  return /^[A-Za-z_]\w*=/.test(word);
}

/** How many of `words` belong to the wrapper, or null if they do not wrap a command. */
export function wrapperLength(program: string, words: readonly string[]): number | null {
  const wrapper = WRAPPERS.get(program);
  if (!wrapper || (program === "command" && /^-[vV]/.test(words[1] ?? ""))) return null;
  let operands = wrapper.operands ?? 0;
  for (let index = 1; index < words.length; index++) {
    const word = words[index] as string;
    if (wrapper.valued?.includes(word)) index++;
    else if (word.startsWith("-") || isAssignment(word)) continue;
    else if (operands-- === 0) return index;
  }
  return null;
}

/** The index of the script in `bash -lc SCRIPT`, or null for any other command. */
export function inlineScriptIndex(words: readonly string[]): number | null {
  const isInline = /(?:^|\/)(?:ba|z|da)?sh$/.test(words[0] ?? "") && /^-[a-z]*c$/.test(words[1] ?? "");
  return isInline && words.length > 2 ? 2 : null;
}
