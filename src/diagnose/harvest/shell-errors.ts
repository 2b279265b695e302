import type { ShellName } from "../../core/model/shells.js";

const BY_ZSH = /^(?:\(eval\)|zsh)(?::[a-z]+)?:\d+: /m;
/** The word for "line" depends on the locale, and bash 3 leaves the number out. */
const BY_BASH = /^(?:\S*\/)?bash: (?:[^:\n]{0,12}\d+[^:\n]{0,8}: )?(?<word>[^:\n]{1,200}): /m;
const STARTS_ANOTHER_SHELL = /\b(?:zsh|bash|ssh|docker|podman|kubectl)\b/;

/** The shell that ran `command`, if an error in the output begins with its name. */
export function shellThatComplained(command: string, output: string): ShellName | null {
  if (STARTS_ANOTHER_SHELL.test(command)) return null;
  if (BY_ZSH.test(output)) return "zsh";
  // `make` and `npm` start a bash of their own, which complains of words that the agent never typed.
  const word = BY_BASH.exec(output)?.groups?.word;
  return word !== undefined && command.includes(word) ? "bash" : null;
}
