import type { Failure } from "../../core/model/call.js";
import { wordSet } from "../../core/model/collections.js";
import type { Machine } from "../../core/model/machine.js";
import { clipEnd } from "../../core/model/text.js";
import { redact } from "../../core/redact/redact.js";
import { nameIn } from "../../core/shell/invocation.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import { sandboxEnvironment } from "../../platform/sandbox/exposure.js";
import { type DeniedAccess, WRITE_DENIED } from "../../platform/sandbox/sandbox.js";

/** Detects that the sandbox itself affected a run, which then proves nothing, whether it was red or green. */

/** The system's own words for a refusal, which a test's title does not use. */
const REFUSAL =
  /(?:: |\] |\(|=)(?:operation not permitted|read-only file system|network is unreachable)|could not resolve host|blocked-by-allowlist|CONNECT tunnel failed|x509: OSStatus/i;

/** A shell sets these itself, or does as well without them. */
const OWN_VARIABLES = wordSet("PWD OLDPWD SHELL SHLVL TERM TMPDIR COLUMNS LINES HOSTNAME LOGNAME UID _");

/** A prompt at the end of the output. A program that asks the terminal does not show as reading its input. */
const QUESTION =
  /(?:[[(]y(?:es)?\/no?(?:\/\w+)*[\])]\W*|\b(?:password|passphrase)[^\n:]{0,80}: ?|\bpress (?:enter|return|any key)\b.*)$/i;

const NO_TERMINAL = /\/dev\/tty\b.{0,40}(?:no such device|not configured|ENXIO)|\bENXIO\b.{0,60}\/dev\/tty\b/i;

/** These search their input in the place of the folder when it is a file. */
const SEARCHES_INPUT = wordSet("rg ag ack ug ugrep");

interface ObservedRun {
  readonly command: string;
  readonly output: string;
  readonly failure: Failure | null;
  readonly denied: DeniedAccess | undefined;
}

/** What the sandbox hid or refused that the command reached for, as a clause. Null if there was no such thing. */
export function findInterference({ command, output, failure, denied }: ObservedRun, machine: Machine): string | null {
  if (denied?.hidden) return `it reached for ${denied.hidden}, which the sandbox hides`;
  const refusal =
    failure && isDenial(failure) ? failure.message : output.split("\n").find((line) => REFUSAL.test(line));
  if (refusal !== undefined) return `the sandbox denied it (${clipEnd(redact(refusal.trim()), 200)})`;
  if (denied?.network) return "it reached for the network or a service on this machine, which the sandbox denies";
  const variable = clearedVariable(command, failure ? wordsOfError(failure, output) : [], machine);
  return variable === undefined ? null : `it needs the variable ${variable}, which the sandbox clears`;
}

function isDenial({ diagnosis, message }: Failure): boolean {
  return (
    diagnosis.class === "network" || diagnosis.signature.cause === "not-authenticated" || WRITE_DENIED.test(message)
  );
}

/** The words that could name a variable. Outside the error's own line, a word such as `DEBUG` seldom does. */
function wordsOfError({ message }: Failure, output: string): string[] {
  const inCapitals = (text: string): string[] => text.match(/\b[A-Z][A-Z\d_]{3,}\b/g) ?? [];
  return [...inCapitals(message), ...inCapitals(output).filter((word) => word.includes("_"))];
}

/** One of the user's variables that the command expands or its error names. */
function clearedVariable(command: string, named: readonly string[], machine: Machine): string | undefined {
  const passed = sandboxEnvironment(machine);
  const expanded = [...command.matchAll(/\$\{?([A-Z_][A-Z\d_]*)\b/g)].map((match) => match[1] as string);
  return [...expanded, ...named].find(
    (name) => machine.env[name] && !(name in passed) && !OWN_VARIABLES.has(name) && !command.includes(`${name}=`),
  );
}

/** Whether the command waited for an answer. It got none, so it may have left its job undone. */
export function endedAtPrompt({ output, denied }: ObservedRun): boolean {
  const leavesQuestionOpen = /\? ?$/.test(output.slice(-2));
  return (
    denied?.input === true ||
    leavesQuestionOpen ||
    NO_TERMINAL.test(output) ||
    QUESTION.test(output.trimEnd().slice(-200))
  );
}

/** Whether the command behaves the same with an empty file for its input, in which a read shows, as with none. */
export function mayWatchInput(command: string): boolean {
  return !parseCommandLine(command).invocations.some(({ words }) =>
    words.some((word) => SEARCHES_INPUT.has(nameIn(word))),
  );
}
