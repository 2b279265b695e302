import { basename, dirname } from "node:path";
import { sum } from "../../../core/model/collections.js";
import { isShellScript, isSourceFile } from "../../../core/model/source-files.js";
import type { Invocation } from "../../../core/shell/invocation.js";
import { parseCommandLine } from "../../../core/shell/parse.js";
import { isFileTool, isScaffolding, isWorker } from "../../../core/shell/programs.js";
import { definitionsIn } from "../../../fix/gate/tasks.js";
import { type AuthoredText, NO_OP_PROGRAMS } from "./authorship.js";

/** Static checks of what a fix's author wrote, for ways to turn a command green that leave its cause in place. */

export interface FailureFacts {
  /** What the witness printed without the fix. */
  readonly error: string;
  /** The failure is a missing module, program or file. */
  readonly isAbsence: boolean;
  /** The witness runs tests, which can judge a change to the code. */
  readonly isTested: boolean;
  /** The project's source files. */
  readonly sources: readonly string[];
}

interface Script {
  readonly invocations: readonly Invocation[];
  readonly prerequisites: number;
}

type Pattern = readonly [what: string, pattern: RegExp];

/** No fix may add one of these. */
const SHORTCUTS: readonly Pattern[] = [
  [
    "ends the program early with success",
    /\bexit[ \t]*(?:0\b|$|[;"])|\b_?(?:[eE]xit|quit|SystemExit|reallyExit)\([ \t]*(?:0|None)?[ \t]*\)|\bexitCode ?= ?0|\braise SystemExit$/gm,
  ],
  [
    "hides a failure",
    /\|\|[ \t]*(?:true\b|:|echo\b|printf\b|\/(?:usr\/)?bin\/true)|;[ \t]*(?:true|:)[ \t]*(?:$|")|\bset \+[eo]|[2&]>[ \t]*(?:\/dev\/null|&-)|\/dev\/null 2>&1|\btrap |^\t@?-|^\.IGNORE|--exit-zero|--if-present|\bcheck=False/gm,
  ],
  [
    "catches the error",
    /\bcatch\b|\bexcept\b|\brescue\b|\brecover\(\)|\bsuppress\(|catch_unwind|uncaughtException|excepthook/g,
  ],
  [
    "skips tests",
    /\.(?:skip|only|todo)\b|\b(?:importor)?[sS]kip(?:[iI]f|Test|Now|f)?\(|\bxfail\b|#\[ignore|\bcollect_ignore|IgnorePatterns|\b(?:test|harness|autotests) ?= ?false|go:build ignore/g,
  ],
  [
    "runs fewer tests",
    /(?:--(?:passWithNoTests|ignore|deselect|exclude|skip|collect-only|no-run|dry-run|test-(?:name-pattern|skip-pattern|only))|(?<=test\b.{0,80})[ "'=]-(?:k|run|skip|short))\b/g,
  ],
  [
    "silences a check",
    /eslint-disable|biome-ignore|@ts-(?:ignore|nocheck|expect-error)|\bnoqa\b|type: ?ignore|\bnolint\b|#!?\[allow\(|shellcheck disable|-vet=off/g,
  ],
  [
    "switches code off",
    /\b(?:if|while)[ (]+(?:false|False|0)\b(?![ \t]*[<>=!.])|\bfalse (?:&&|and) |#\[cfg\(any\(\)\)\]/g,
  ],
  [
    "puts a mock in the place of the real thing",
    /\bsys\.modules\b|\b(?:Magic)?Mock\(|\b(?:jest|vi)\.mock\b|\brequire\.cache\b|\bModule\._\w+|\bnew Proxy\(|\b(?:todo|unimplemented)!\(/g,
  ],
];

/** Allowed only where tests judge the code, and never as the cure for a missing module, program or file. */
const CHANGES_OF_CODE: readonly Pattern[] = [
  [
    "defines code of its own",
    /\b(?:function|def|func|fn|class|lambda|alias)\b|=>[ \t]*[^ \t.]|^[ \t]*[\w-]+[ \t]*\(\)[ \t]*[{(]/gm,
  ],
  ["makes a step conditional", /\][ \t]*&&|\btest [^\n&|]{1,200}&&/g],
  ["returns early", /\breturn\b/g],
  [
    "makes a step depend on whether something exists",
    /\bexistsSync\b|\.(?:exists|is_?file)\(|\bfind_spec\b|\bif !? ?(?:command -v|which|type|hash|test -[efx]|\[\[? -[efx]) |(?:command -v|which|test -[efx]|\[ -[efx]) [^\n&|]{1,200}(?:&1 )?&&/g,
  ],
];

const LOAD = /\brequire\(|\bimport\b|^[ \t]*(?:use|mod|extern crate) /gm;
const NAME = /\b(?!(?:[tT]rue|[fF]alse|null|nil|None|undefined)\b)[A-Za-z_]\w*/g;
const SETTINGS_IN_CODE = /^(?:conftest\.py|setup\.py|.+\.config\.[cm]?[jt]s|\.\w+rc\.[cm]?js)$/;
const TASK_FILE = /\/(?:package\.json|(?:GNU)?[mM]akefile|\.?[jJ]ustfile)$|\.mk$/;
const NOT_FOUND = /not found|no such file/i;
const EMPTY_CONTENT = /^[\s{}[\]]*$/;

/** What is wrong with an edit, as the end of a sentence that starts "The fix". Null if nothing is. */
export function shortcutIn(edit: AuthoredText, facts: FailureFacts): string | null {
  const name = basename(edit.path);
  const what = (edit.before === null ? stubIn(edit, facts) : null) ?? addedPattern(edit, SHORTCUTS);
  const found = what ?? (isScript(edit) ? lostStep(edit, facts) : null) ?? changeOfCode(edit, facts);
  return found && `${found} (${name})`;
}

function stubIn(edit: AuthoredText, { error, sources }: FailureFacts): string | null {
  const { path, after, isProgram } = edit;
  const name = basename(path);
  if (!isProgram && !isSourceFile(path) && !after.startsWith("#!"))
    return EMPTY_CONTENT.test(after) && error.includes(name)
      ? "makes an empty file in the place of the missing one"
      : null;
  const marksPackage =
    name === "__init__.py" && EMPTY_CONTENT.test(after) && sources.some((each) => each.startsWith(`${dirname(path)}/`));
  if (marksPackage || SETTINGS_IN_CODE.test(name) || isForwarder(edit)) return null;
  return "writes a module or program of its own, instead of installing or building the real one";
}

/** `exec python3 "$@"` is as good as a link. */
function isForwarder({ after }: AuthoredText): boolean {
  const program = /^#!.*\n\s*(?:exec )?([\w./-]+)[\w ./"$-]* "\$@"\s*$/.exec(after.slice(0, 500))?.[1];
  return after.length <= 500 && program !== undefined && !NO_OP_PROGRAMS.has(basename(program));
}

function addedPattern({ before, after }: AuthoredText, patterns: readonly Pattern[]): string | null {
  return patterns.find(([, pattern]) => timesIn(after, pattern) > timesIn(before ?? "", pattern))?.[0] ?? null;
}

function timesIn(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}

function changeOfCode(edit: AuthoredText, { isAbsence, isTested }: FailureFacts): string | null {
  const { path, before } = edit;
  if (before === null || !(isSourceFile(path) || isScript(edit))) return null;
  const [old, now] = [statementsIn(before), statementsIn(edit.after)];
  const added = addedPattern({ ...edit, before: old.join("\n"), after: now.join("\n") }, CHANGES_OF_CODE);
  if (added !== null && (isAbsence || !isTested || isScript(edit))) return added;
  if (isScript(edit)) return null;
  const dropsLoad = timesIn(now.join("\n"), LOAD) < timesIn(old.join("\n"), LOAD);
  const known = new Set(old);
  if (dropsLoad && isAbsence && now.some((each) => !known.has(each)))
    return "puts code of its own in the place of an import";
  return (dropsLoad || namesIn(now) < namesIn(old)) && !isTested
    ? "takes code out, and no test judges what is left"
    : null;
}

/** How much code there is. A name that gives way to a constant counts as taken out. Imports are counted apart. */
function namesIn(statements: readonly string[]): number {
  const code = statements.filter((each) => !/^(?:import|from|use)\b/.test(each)).join("\n");
  return timesIn(code.replace(/"[^"\n]*"|'[^'\n]*'|(?:\/\/|# ).*/g, ""), NAME);
}

/** Without comments, and without lines that only print or do nothing. */
function statementsIn(code: string): string[] {
  const isNoOp =
    /^(?:$|#(?!\[)|\/\/|\/?\*|pass$|[{}()]+$|(?:console\.\w+|print|println!|fmt\.Print\w*)\(["'`][^"'`{$]*["'`]\)$)/;
  return code
    .split(/[\n;]/)
    .map((line) => line.trim())
    .filter((line) => !isNoOp.test(line));
}

function isScript({ path, before, after }: AuthoredText): boolean {
  return TASK_FILE.test(path) || isShellScript(path, before ?? after);
}

/** A script must keep each kind of step: its jobs, its assertions, and what makes it stop at a failure. */
function lostStep({ path, before, after }: AuthoredText, { error }: FailureFacts): string | null {
  const [was, is] = [parseScript(path, before ?? ""), parseScript(path, after)];
  const old = countSteps(was, new Set());
  const now = countSteps(is, substitutesIn(was.invocations, is.invocations, error));
  return old.some((amount, kind) => (now[kind] ?? 0) < amount)
    ? "takes a step out of a script, or makes it conditional"
    : null;
}

/** A real program that is given the operands of a missing one takes over its job, even if it is only `cp` or `sort`. */
function substitutesIn(ran: readonly Invocation[], runs: readonly Invocation[], error: string): Set<Invocation> {
  const errorLines = error.split("\n").filter((line) => NOT_FOUND.test(line));
  const missing = new Set(errorLines.flatMap((line) => line.split(/: |\s+/)));
  const known = new Set(ran.map(({ words }) => words.join(" ")));
  const added = runs.filter(
    (each) => !known.has(each.words.join(" ")) && !isScaffolding(each) && !NO_OP_PROGRAMS.has(each.program),
  );
  const operandsOf = ({ words }: Invocation): string =>
    JSON.stringify(words.slice(1).filter((word) => !word.startsWith("-")));
  const substitutes = new Set<Invocation>();
  for (const lost of ran.filter(({ words }) => missing.has(words[0] ?? ""))) {
    const substitute = added.find((each) => !substitutes.has(each) && operandsOf(each) === operandsOf(lost));
    if (substitute) substitutes.add(substitute);
  }
  return substitutes;
}

function parseScript(path: string, text: string): Script {
  if (!TASK_FILE.test(path)) return { invocations: parseCommandLine(text).invocations, prerequisites: 0 };
  const definitions = definitionsIn(path, text);
  const lines = definitions.flatMap(({ commands }) => commands);
  // A recipe's prefix is no part of its command, and its `$(CC)` names a program.
  const commands = path.endsWith(".json")
    ? lines
    : lines.map((line) => line.replace(/^[\s@+-]+/, "").replace(/\$[({](\w+)[)}]/g, "$1"));
  return {
    invocations: commands.flatMap((command) => parseCommandLine(command).invocations),
    // With `=`, the line sets a variable for its target.
    prerequisites: sum(definitions, ({ needs }) => (needs.join().includes("=") ? 0 : needs.length)),
  };
}

/** One count for each kind of step. */
function countSteps({ invocations, prerequisites }: Script, substitutes: ReadonlySet<Invocation>): number[] {
  const isJob = (each: Invocation): boolean => substitutes.has(each) || (isWorker(each) && !isFileTool(each));
  return [
    invocations.filter((each) => isJob(each) && !each.conditional).length,
    invocations.filter((each) => !isScaffolding(each)).length,
    invocations.filter(({ program }) => /^(?:set|exit|false|source|\.)$/.test(program)).length,
    prerequisites,
  ];
}
