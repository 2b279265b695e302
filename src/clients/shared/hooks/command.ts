import { parse, quote } from "shell-quote";
import type { Machine } from "../../../core/model/machine.js";
import { stableNodePath } from "../../../platform/system/package.js";
import type { HookedClient } from "../../client.js";

/** Writes and parses the command line of our hook entries, for the shell that the client runs it in. */

export const HOOK_SCRIPT = "flywheel-hook.cjs";

export type HookWords = readonly [node: string, script: string, home: string, client: string];

/** PowerShell takes typographic quotes for plain ones. Within a string, each is written twice. */
const QUOTE = "['\u2018-\u201B]";
const POWERSHELL_WORD = new RegExp(`'((?:(?!${QUOTE}).|${QUOTE}{2})*)'`, "g");

export function hookCommand(script: string, home: string, { hooks }: HookedClient, machine: Machine): string {
  const words = [stableNodePath(machine), script, home, hooks.argument];
  return machine.platform === "win32" && hooks.usesPowerShell ? forPowerShell(words) : quote(words);
}

/** Null for a command that is not as we write it. */
export function hookWordsOf(command: string): HookWords | null {
  const quoted = [...command.matchAll(POWERSHELL_WORD)].map(([, word = ""]) =>
    word.replace(new RegExp(`${QUOTE}(${QUOTE})`, "g"), "$1"),
  );
  const words = forPowerShell(quoted) === command ? quoted : parse(command);
  const isOurs =
    words.length === 4 && words.every((word) => typeof word === "string") && words[1]?.endsWith(HOOK_SCRIPT);
  return isOurs ? (words as unknown as HookWords) : null;
}

/** Without the `&`, a quoted program is only a string. */
function forPowerShell(words: readonly string[]): string {
  return ["&", ...words.map((word) => `'${word.replace(new RegExp(QUOTE, "g"), "$&$&")}'`)].join(" ");
}
