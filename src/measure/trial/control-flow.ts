import {
  type AndOr,
  type Command,
  type Pipeline,
  parse,
  type Redirection,
  type Statement,
  type SyntaxNode,
} from "unbash";
import type { Invocation } from "../../core/shell/invocation.js";
import { inlineScriptIndex, parseCommandLine } from "../../core/shell/parse.js";
import { isCheck, isFileTool, isMainJob, isProbe } from "../../core/shell/programs.js";

/** What a command line's shape proves about the commands in it, given how the call ended. */

const MAX_DEPTH = 100;
/** Programs that pass on their input, or the end of it where an error is. */
const PASSES_OUTPUT = /^(?:cat|tee|tail|head)$/;
const SEARCHES = /^(?:[ef]?grep|rg)$/;
/** Commands that print an error whenever they fail, which the labeller would have seen. */
const PREPARES = /^(?:cd|pushd|export|unset|set|source|\.|echo|printf|true|:|pwd|sleep)$/;
/** Commands that skip or redefine later ones. Not `hash -r`, nor an `eval` that turns on a version manager. */
const SKIPS_OR_REDEFINES =
  /^(?:(?:exec|break|continue|logout|alias|enable)(?: |$)|hash -p|eval (?!\$\()|trap .*\b(?:exit|DEBUG)\b|kill .*(?:\$\$| 0$))/;

interface JobQuery {
  isJob(invocation: Invocation): boolean;
  /** The line exited with 0, as far as its client says. */
  readonly succeeded: boolean;
  /** Tests ran and were red, so what came before them in a chain worked. */
  readonly hasRedTests: boolean;
  /** A search in a pipe is known to have let something through. */
  readonly searchesShow: boolean;
  /** The job reports its failure on standard output, as a test runner does. */
  readonly needsOutput: boolean;
}

/** Where the failure of a part of the line would show. */
interface Visibility {
  /** Whether it decides the line's exit code. */
  readonly decides: boolean;
  /** Whether each of the two streams reaches the transcript. */
  readonly out: boolean;
  readonly err: boolean;
  readonly depth: number;
}

/** Whether the line ran the job whichever way its branches went, and in a place where a failure would have shown. */
export function surelyRan(source: string, query: JobQuery): boolean {
  return new FlowAnalysis(source, query).runsJob({ decides: query.succeeded, out: true, err: true, depth: 0 });
}

class FlowAnalysis {
  private readonly invocations: readonly Invocation[];

  constructor(
    private readonly source: string,
    private readonly query: JobQuery,
  ) {
    this.invocations = parseCommandLine(source).invocations;
  }

  runsJob(view: Visibility): boolean {
    return this.runs(parse(this.source), view);
  }

  /** Whether the node surely runs the job, given that it was reached. */
  private runs(node: SyntaxNode, outer: Visibility): boolean {
    if (outer.depth > MAX_DEPTH) return false;
    const view = { ...outer, depth: outer.depth + 1 };
    switch (node.type) {
      case "Script":
      case "CompoundList":
        return this.runsInList(node.commands, view);
      case "AndOr":
        return this.runsInChain(node, node.commands.length, view);
      case "Pipeline":
        return this.runsInPipeline(node, view);
      case "Subshell":
      case "BraceGroup":
        return this.runs(node.body, view);
      case "Redirected":
        return this.runs(node.command, this.redirected(node.redirects, view));
      case "If":
        return [node.then, ...node.elif.map(({ then }) => then), node.else].every(
          (branch) => branch && this.runs(branch, view),
        );
      case "For":
        return (node.wordlist ?? []).some(({ text }) => !/[$`]/.test(text)) && this.runs(node.body, view);
      case "Command":
        return this.runsAsCommand(node, this.redirected(node.redirects, view));
      default:
        return false;
    }
  }

  private runsInList(statements: readonly Statement[], view: Visibility): boolean {
    for (const [index, { command, background }] of statements.entries()) {
      const decides = view.decides && index === statements.length - 1;
      if (!background && this.runs(command, { ...view, decides })) return true;
      if (this.maySkipTheRest(command)) return false;
    }
    return false;
  }

  /** The same for the chain's first `length` commands. `&&` and `||` bind from the left. */
  private runsInChain(chain: AndOr, length: number, view: Visibility): boolean {
    const [earlier, last] = [chain.commands.slice(0, length - 1), chain.commands[length - 1] as SyntaxNode];
    if (length === 1) return this.runs(last, view);
    if (length > MAX_DEPTH) return false;
    if (chain.operators[length - 2] === "||") {
      if (this.within(last).some(failsOutright)) return this.runsInChain(chain, length - 1, view);
      return this.runs(last, view) && this.runsInChain(chain, length - 1, { ...view, decides: true });
    }
    if (this.runsInChain(chain, length - 1, view)) return true;
    const isPassed = (node: SyntaxNode): boolean =>
      !this.maySkipTheRest(node) && (view.decides || this.wouldShowError(node, view));
    return earlier.every(isPassed) && this.runs(last, view);
  }

  private runsInPipeline({ commands, operators, prefixes }: Pipeline, view: Visibility): boolean {
    if (prefixes.some(({ type }) => type === "Negation")) return false;
    return commands.some((command, index) => {
      const later = commands.slice(index + 1);
      if (later.length === 0) return this.runs(command, view);
      const out = later.every((stage) => this.passesOn(stage, view));
      return this.runs(command, { ...view, decides: false, out, err: operators[index] === "|&" ? out : view.err });
    });
  }

  private runsAsCommand(command: Command, view: Visibility): boolean {
    const layers = this.invocations.filter(({ start, spans }) => spans !== null && start === command.pos);
    const innermost = layers.at(-1);
    if (!innermost || layers.some(mayNotStartItsCommand)) return false;
    const script = inlineScriptIndex(innermost.words);
    if (script !== null) return new FlowAnalysis(innermost.words[script] as string, this.query).runsJob(view);
    const wouldShow = view.decides || (view.err && (view.out || !this.query.needsOutput));
    return wouldShow && this.query.isJob(innermost);
  }

  private redirected(redirects: readonly Redirection[], view: Visibility): Visibility {
    let { out, err } = view;
    for (const redirect of redirects) {
      if (redirect.type !== "Redirect" || redirect.operator.startsWith("<")) continue;
      const { operator, descriptor, target, end } = redirect;
      const file = target?.value ?? "";
      const isCopy = operator === ">&" && /^[\d-]$/.test(file);
      const showsIt = ({ program, words, offset }: Invocation): boolean =>
        offset > end && PASSES_OUTPUT.test(program) && words.includes(file) && file !== "/dev/null";
      const isSeen: boolean = isCopy ? (file === "1" && out) || (file === "2" && err) : this.invocations.some(showsIt);
      const stream = descriptor?.type === "FileDescriptor" ? descriptor.value : null;
      if ((stream ?? 1) === 1) out = isSeen;
      if (stream === 2 || (stream === null && operator.includes("&") && !isCopy)) err = isSeen;
    }
    return { ...view, out, err };
  }

  private passesOn(stage: SyntaxNode, view: Visibility): boolean {
    if (stage.type !== "Command" || !this.redirected(stage.redirects, view).out) return false;
    const [program = "", ...args] = this.within(stage)[0]?.words ?? [];
    if (PASSES_OUTPUT.test(program)) return !args.some((word) => /^(?:-[nc]?)?0$/.test(word));
    return SEARCHES.test(program) && this.query.searchesShow && !args.some((word) => /^-\w*[vcqlL]/.test(word));
  }

  private wouldShowError(node: SyntaxNode, view: Visibility): boolean {
    if (node.type !== "Command" || !this.redirected(node.redirects, view).err) return false;
    const prepares = (each: Invocation): boolean => this.query.hasRedTests && isMainJob(each) && !isCheck(each);
    return this.within(node).every((each) => PREPARES.test(each.program) || isFileTool(each) || prepares(each));
  }

  /** Whether it may end the shell without a failure, or change what the names after it mean. */
  private maySkipTheRest(node: SyntaxNode): boolean {
    const skips = (invocation: Invocation): boolean => {
      const { program, words, conditional } = invocation;
      // With no code of its own it passes on the last, which is surely a failure only after `||`.
      const fails = /^[1-9]/.test(words[1] ?? "") || (node.type === "AndOr" && words[1] !== "0");
      if (program === "exit" || program === "return") return !(conditional && fails);
      if (program === "set") return words.some((word) => /^(?:-[a-z]*[nt][a-z]*|noexec)$/.test(word));
      return SKIPS_OR_REDEFINES.test(words.join(" "));
    };
    return node.type === "Function" || this.within(node).some(skips);
  }

  private within({ pos, end }: SyntaxNode): Invocation[] {
    return this.invocations.filter(({ offset }) => offset >= pos && offset < end);
  }
}

function failsOutright({ program, words: [, code = "$?"] }: Invocation): boolean {
  return program === "false" || (program === "exit" && /^(?:[1-9]|\$\?)/.test(code));
}

/** `env --help job`, `xargs -r job` and `sh -nc job` can each succeed without it. */
function mayNotStartItsCommand(invocation: Invocation): boolean {
  if (invocation.wraps === null) return false;
  const words = invocation.words.slice(0, invocation.wraps);
  if (invocation.program === "xargs") return words.some((word) => /^(?:-[a-z]*[rp]|-I|--no-run)/.test(word));
  return (
    isProbe({ ...invocation, words }) || (inlineScriptIndex(invocation.words) !== null && /n/.test(words[1] ?? ""))
  );
}
