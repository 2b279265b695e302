import { commonPrefix, sameWords } from "../../core/model/collections.js";
import { type Change, errorExplains } from "../../core/model/correction.js";
import { isMissingProgram, type Signature } from "../../core/model/signature.js";
import { isPlainWord } from "../../core/model/text.js";
import { withStandIns } from "../../core/redact/mark.js";
import { unquotedPatterns } from "../../core/shell/correct.js";
import { type Invocation, nameIn } from "../../core/shell/invocation.js";
import {
  isFileTool,
  isProbe,
  isScaffolding,
  isSubcommand,
  isViewer,
  jobOf,
  runsOwnCode,
} from "../../core/shell/programs.js";

/** An invocation, and its directory relative to the project. */
export interface Attempt {
  readonly invocation: Invocation;
  place(): string | null;
}

/** Two attempts do the same job. `change` is their difference, where that can be stated as a rule. */
export interface SameJob {
  readonly change: Change | null;
}

const MAX_CHANGED_WORDS = 4;
const SYNONYMS = [
  ["master", "main"],
  ["test", "check"],
  ["fmt", "format"],
  ["typecheck", "tsc", "checktypes"],
  ["dev", "start", "serve"],
];
/** The word before a program that is being run, as in `python3 -m pytest` or `uv run pytest`. */
const LAUNCHES = /^(?:-m|run|exec|npx|bunx|uvx)$/;
/** `brew install jq` ends like `jq`, but does another job. */
const ABOUT_A_PROGRAM = /^(?:install|i|add|get|remove|uninstall|show|list|ls|info|search|which|why|view)$/;

/** False for most command lines that cannot do the same job, which saves parsing them: they share no word with it. */
export function mayRepeat({ words, program }: Invocation, commandLine: string): boolean {
  const stem = program.replace(/^g(?=...)|-?\d[\d.]*$/g, "");
  return commandLine.includes(stem) || words.some((word) => commandLine.includes(nameIn(word)));
}

/** Whether `later` does the job that `failed` set out to do, and what it does differently. */
export function compareAttempts(failed: Attempt, later: Attempt, signature: Signature): SameJob | null {
  const [a, b] = [failed.invocation, later.invocation];
  if (isProbe(b) && !isProbe(a)) return null;
  if (sameWords(a.words, b.words))
    return { change: changeOfQuoting(a, b, signature) ?? changeOfSetting(failed, later) };
  if (a.wraps !== null && sameWords(a.words.slice(a.wraps), b.words)) {
    return { change: { kind: "unwrap", wrapper: a.words[0] as string } };
  }
  if (isScaffolding(b) && a.program !== b.program && !areSameProgram(a.program, b.program)) return null;

  const change = changeOfInterpreter(a, b) ?? changeOfWords(a, b, signature) ?? changeOfLauncher(a, b, signature);
  if (change) return { change: isPlain(change) ? change : null };
  const sameJob = jobOf(a) === jobOf(b) && (!handlesFiles(a) || sharesAnArgument(a, b));
  // A missing program is cured by what puts it on the PATH, whatever its arguments were.
  const wasMissing = isMissingProgram(signature, a.program) && a.program === b.program;
  return sameJob || wasMissing ? { change: wasMissing ? changeOfScript(a, b) : null } : null;
}

function changeOfQuoting(a: Invocation, b: Invocation, signature: Signature): Change | null {
  const change = { kind: "quote" } as const;
  const isQuoted = unquotedPatterns(a).length > 0 && unquotedPatterns(b).length === 0;
  return isQuoted && errorExplains(change, signature, "shell_syntax") ? change : null;
}

/** `./run.sh` → `bash run.sh`. The `./` is put back, so that sessions agree however they spelt the path. */
function changeOfInterpreter(a: Invocation, b: Invocation): Change | null {
  const [script = "", ...args] = a.words;
  const isRespelt = script === `./${b.words[1]}` && sameWords(args, b.words.slice(2)) && runsOwnCode(b);
  return isRespelt ? { kind: "prefix", from: [script], to: [b.words[0] as string, script] } : null;
}

function changeOfSetting(failed: Attempt, later: Attempt): Change | null {
  const assignments = later.invocation.assignments.filter((each) => !failed.invocation.assignments.includes(each));
  const [from, to] = [failed.place(), later.place()];
  if (from !== null && to !== null && from !== to)
    return isPlainWord(from + to) ? { kind: "directory", from, to } : null;
  if (assignments.length > 0 && assignments.every(isPlainButForSecret)) return { kind: "variables", assignments };
  return changeOfScript(failed.invocation, later.invocation);
}

function changeOfScript(a: Invocation, { sourced }: Invocation): Change | null {
  return !a.afterSetup && sourced !== null && isPlainWord(sourced) ? { kind: "source", script: sourced } : null;
}

/** A missing program is run under another name or through a launcher, whatever the arguments. */
function changeOfLauncher(a: Invocation, b: Invocation, signature: Signature): Change | null {
  if (!isMissingProgram(signature, a.program) || a.words[0] === b.words[0]) return null;
  const at = b.words.slice(0, MAX_CHANGED_WORDS).findIndex((word) => areSameProgram(a.program, nameIn(word)));
  const isLaunched =
    at === 0 || (at > 0 && LAUNCHES.test(b.words[at - 1] as string) && !handlesFiles(b) && b.program !== "git");
  return isLaunched ? { kind: "prefix", from: a.words.slice(0, 1), to: b.words.slice(0, at + 1) } : null;
}

function changeOfWords(a: Invocation, b: Invocation, signature: Signature): Change | null {
  const head = commonPrefix(a.words, b.words);
  const tail = commonPrefix(a.words.slice(head.length).toReversed(), b.words.slice(head.length).toReversed()).reverse();
  const from = a.words.slice(head.length, a.words.length - tail.length);
  const to = b.words.slice(head.length, b.words.length - tail.length);
  const isSmall = from.length + to.length <= MAX_CHANGED_WORDS;

  if (head.length === 0) {
    if (isSmall && tail.length > 0 && isAnotherWayToRun(a, b, from, to)) {
      // With a wrapper added or dropped one side is empty, so both take the word that follows.
      const next = from.length === 0 || to.length === 0 ? tail.slice(0, 1) : [];
      return { kind: "prefix", from: [...from, ...next], to: [...to, ...next] };
    }
    return null;
  }
  if (!isSmall) return null;
  if ([from, to].every((words) => words.length === 0 || words[0]?.startsWith("-"))) {
    // In `cat -A file` and `… | cat -v`, the file is not the flag's value.
    const dropsMore = to.length > 0 ? from.length > to.length : from.length > 1 && handlesFiles(a);
    const swapsOperands = dropsMore && tail.length === 0;
    if (swapsOperands || a.piped !== b.piped) return null;
    return { kind: "flags", drop: from, add: to, after: from.length > 0 || tail.length === 0 ? "end" : head.length };
  }
  // The `run` is for `npm test` → `npm run test:unit`.
  const [replaced, replacement] = [from, to[0] === "run" ? to.slice(1) : to].map((words) =>
    words.length === 1 ? words[0] : undefined,
  );
  if (replaced && replacement && areRelated(nameIn(replaced), nameIn(replacement))) {
    return { kind: "prefix", from: [...head, ...from], to: [...head, ...to] };
  }
  // A subcommand put in front of the word that was not understood: `npm lint` → `npm run lint`.
  if (from.length === 0 && tail[0] === signature.subject && to.every(isSubcommand)) {
    return { kind: "prefix", from: [...head, tail[0]], to: [...head, ...to, tail[0]] };
  }
  return null;
}

/** `cat build.py` shares its argument with `python build.py`, but does not run it. */
function isAnotherWayToRun(a: Invocation, b: Invocation, from: readonly string[], to: readonly string[]): boolean {
  if (to.some((word) => ABOUT_A_PROGRAM.test(word))) return false;
  if (to.length === 0 || areSameProgram(a.program, b.program)) return true;
  if (from.length === 0) return !handlesFiles(b) && b.program !== "git";
  const searches = (invocation: Invocation): boolean => /^(?:[ef]?grep|rg|ag)$/.test(invocation.program);
  return (searches(a) && searches(b)) || (!handlesFiles(a) && !handlesFiles(b) && b.program !== "git");
}

function handlesFiles(invocation: Invocation): boolean {
  return isViewer(invocation) || isFileTool(invocation);
}

function sharesAnArgument(a: Invocation, b: Invocation): boolean {
  const operands = ({ words }: Invocation): string[] =>
    words.slice(1).flatMap((word) => (word.startsWith("-") ? [] : nameIn(word)));
  const known = new Set(operands(a));
  return operands(b).some((word) => known.has(word));
}

/** The same program but for a version or GNU's prefix: `pip` and `pip3`, `timeout` and `gtimeout`. */
function areSameProgram(a: string, b: string): boolean {
  const [first, second] = [a, b].map((name) => name.replace(/-?\d[\d.]*$/, ""));
  return first === second || `g${first}` === second || first === `g${second}`;
}

/** Two names for one thing: `test` and `test:unit`, `typecheck` and `type-check`, `master` and `main`. */
function areRelated(a: string, b: string): boolean {
  const [first, second] = [a, b].map((name) => name.replace(/[-_:]/g, "")) as [string, string];
  if (SYNONYMS.some((names) => names.includes(first) && names.includes(second))) return true;
  return Math.min(first.length, second.length) >= 2 && (first.startsWith(second) || second.startsWith(first));
}

function isPlain(change: Change): boolean {
  if (change.kind === "prefix") return [...change.from, ...change.to].every(isPlainWord);
  return change.kind !== "flags" || (change.drop.every(isPlainWord) && change.add.every(isPlainButForSecret));
}

/** Advice can say where a password goes without holding it. */
function isPlainButForSecret(word: string): boolean {
  return isPlainWord(withStandIns(word));
}
