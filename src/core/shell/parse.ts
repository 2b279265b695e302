import { isAbsolute, join, normalize } from "pathe";
import { type Command, type CommandArgument, forEachChild, parse, type SyntaxNode } from "unbash";
import { memoised } from "../model/collections.js";
import { type CommandLine, type Invocation, nameIn, type Span } from "./invocation.js";

/** Longer command lines are stored shortened, and no guard judges them. */
export const MAX_COMMAND_LENGTH = 16_000;
/** Both far beyond what anyone writes. They keep a hostile command from exhausting the stack or the memory. */
const MAX_DEPTH = 100;
const MAX_WRAPPERS = 8;

/** What earlier commands have done to the shell. A subshell works on a copy. */
interface ShellState {
  directory: string | null;
  exported: readonly string[];
  afterSetup: boolean;
  sourced: string | null;
}

/** Where in the syntax tree a command stands. */
interface SyntaxPosition extends Pick<Invocation, "masked" | "piped" | "conditional"> {
  readonly shell: ShellState;
  /** Where the enclosing inline script starts, or null at the top level. */
  readonly nestedAt: number | null;
  readonly pipelineStart: number | null;
  readonly found: Invocation[];
}

/** The size of the cache: agents repeat their commands, and the labeller rereads those near a failure. */
const REMEMBERED_COMMANDS = 300;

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

/** Lists the programs that a Bash command line runs. Malformed input gives what could be recognised. */
export const parseCommandLine = memoised(REMEMBERED_COMMANDS, (source: string): CommandLine => {
  const found: Invocation[] = [];
  const shell: ShellState = { directory: ".", exported: [], afterSetup: false, sourced: null };
  const place = { shell, found, masked: false, piped: false, conditional: false, nestedAt: null, pipelineStart: null };
  visit(parse(source), place, 0);
  return { source, invocations: found };
});

/** False for most command lines in which no invocation is `masked`, which saves parsing them. */
export function mayMask(source: string): boolean {
  return /[|;\n(`]|\$'|(?<![&>])&(?![&>])/.test(source);
}

/** Whether shell text may redirect to or from a file. It errs towards yes: a quoted `>` counts too. */
export function redirectsAFile(text: string): boolean {
  return /[<>]/.test(text.replace(/>&[12]|[<>]+ ?\/dev\/null/g, ""));
}

function visit(node: SyntaxNode, place: SyntaxPosition, outerDepth: number): void {
  // Looking inside a word is most of the cost, and only an expansion there can hold a command.
  if (outerDepth > MAX_DEPTH || (node.type === "Word" && !/[(`]|\$\{/.test(node.text))) return;
  const depth = outerDepth + 1;
  switch (node.type) {
    case "Script":
    case "CompoundList": {
      const isDecoded = node.type === "Script" && node.source !== undefined;
      const nestedAt = place.nestedAt ?? (isDecoded ? node.pos : null);
      const last = node.commands.length - 1;
      node.commands.forEach((statement, index) => {
        const masked = place.masked || index < last || statement.background === true;
        visit(statement, { ...place, masked, nestedAt, pipelineStart: null }, depth);
      });
      break;
    }
    case "AndOr": {
      const lastOr = node.operators.lastIndexOf("||");
      node.commands.forEach((command, index) => {
        const conditional = place.conditional || node.operators[index - 1] === "||";
        visit(command, { ...place, masked: place.masked || index <= lastOr, conditional }, depth);
      });
      break;
    }
    case "Pipeline":
      node.commands.forEach((command, index) => {
        const masked = place.masked || index < node.commands.length - 1;
        const stage = node.commands.length > 1 ? inSubshell(place) : place;
        visit(command, { ...stage, masked, pipelineStart: node.pos, piped: place.piped || index > 0 }, depth);
      });
      break;
    case "Subshell":
      visitChildren(node, inSubshell(place), depth);
      break;
    case "CommandExpansion":
    case "ProcessSubstitution":
      visitChildren(node, { ...inSubshell(place), masked: true, piped: false }, depth);
      break;
    case "If":
    case "Case":
    case "Function":
      visitChildren(node, { ...place, masked: true, conditional: true }, depth);
      break;
    case "For":
    case "ArithmeticFor":
    case "While":
      visitChildren(node, { ...place, masked: true }, depth);
      break;
    case "Command":
      visitChildren(node, place, depth);
      visitCommand(node, place, depth);
      break;
    default:
      visitChildren(node, place, depth);
  }
}

function visitChildren(node: SyntaxNode, place: SyntaxPosition, depth: number): void {
  forEachChild(node, (child) => visit(child, place, depth));
}

function inSubshell(place: SyntaxPosition): SyntaxPosition {
  return { ...place, shell: { ...place.shell } };
}

function visitCommand(command: Command, place: SyntaxPosition, depth: number): void {
  const { shell, masked, piped, conditional, nestedAt } = place;
  const own = command.prefix.flatMap((item) => (item.type === "Assignment" ? [item.text] : []));
  if (!command.name) {
    shell.afterSetup ||= own.some(setsPath);
    return;
  }
  let nodes: readonly CommandArgument[] = [command.name, ...command.args];
  let assignments = [...shell.exported, ...own];
  const start = (nestedAt ?? 0) + command.pos;
  for (let layer = 0; layer < MAX_WRAPPERS; layer++) {
    const words = nodes.map((node) => (node.type === "Word" ? node.value : node.text));
    const spans = nodes.map((node): Span => [node.pos, node.end]);
    const offsetOf = (index: number): number => (nestedAt ?? 0) + (spans[index] as Span)[0];
    const program = nameIn(words[0] as string);
    const script = inlineScriptIndex(words);
    const wraps = script ?? wrapperLength(program, words);
    place.found.push({
      words,
      program,
      offset: offsetOf(0),
      spans: nestedAt === null ? spans : null,
      globs: nodes.flatMap(({ text }, index) => (text === words[index] && /[*?[]/.test(text) ? index : [])),
      start,
      pipelineStart: (nestedAt ?? 0) + (place.pipelineStart ?? command.pos),
      wraps,
      assignments,
      directory: shell.directory,
      masked,
      piped,
      conditional,
      afterSetup: shell.afterSetup || assignments.some(setsPath),
      sourced: shell.sourced,
    });
    if (script !== null) {
      const inner = { ...inSubshell(place), nestedAt: offsetOf(script) };
      visit(parse(words[script] as string), inner, depth);
      return;
    }
    if (wraps === null) {
      trackShellState(shell, words);
      return;
    }
    assignments = [...assignments, ...words.slice(1, wraps).filter(isAssignment)];
    nodes = nodes.slice(wraps);
  }
}

function setsPath(assignment: string): boolean {
  return assignment.startsWith("PATH=");
}

function trackShellState(shell: ShellState, [program, ...args]: readonly string[]): void {
  if (program === "cd" || program === "pushd") shell.directory = enter(shell.directory, args.at(-1));
  else if (program === "popd") shell.directory = null;
  else if (program === "export") shell.exported = [...shell.exported, ...args.filter(isAssignment)];
  else if (program === "source" || program === ".")
    Object.assign(shell, { afterSetup: true, sourced: args[0] ?? null });
  else if (program === "eval" || program === "alias" || args[0] === "activate" || args[0] === "use")
    shell.afterSetup = true;
}

function enter(current: string | null, target: string | undefined): string | null {
  if (target === undefined || /^[~-]|[$`*?]/.test(target)) return null;
  if (isAbsolute(target)) return normalize(target);
  return current === null ? null : join(current, target);
}

/** The absolute directory that an invocation runs in, given where its command line started. */
export function directoryOf({ directory }: Invocation, start: string | null): string | null {
  if (directory === null || isAbsolute(directory)) return directory;
  return start === null ? null : join(start, directory);
}

function isAssignment(word: string): boolean {
  return /^[A-Za-z_]\w*=/.test(word);
}

/** How many of `words` belong to the wrapper, or null if they do not wrap a command. */
function wrapperLength(program: string, words: readonly string[]): number | null {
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
