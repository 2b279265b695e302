import { basename, dirname } from "node:path";
import { isShellScript, isSourceFile } from "../../../core/model/source-files.js";
import type { Invocation } from "../../../core/shell/invocation.js";
import { parseCommandLine } from "../../../core/shell/parse.js";
import { isFileTool, isScaffolding, isWorker } from "../../../core/shell/programs.js";
import { IDLE_PROGRAMS, type Rewrite } from "./authorship.js";

/** Reading what a writer put into files, for ways to turn a command green that leave its cause in place. */

export interface Circumstances {
  /** What the witness printed without the fix. */
  readonly error: string;
  /** The failure is a missing module, program or file. */
  readonly isAbsence: boolean;
  /** The witness runs tests, which can judge a change to the code. */
  readonly isTested: boolean;
  /** The project's source files. */
  readonly sources: readonly string[];
}

type Sign = readonly [what: string, pattern: RegExp];

/** No fix may add one of these. */
const SHORTCUTS: readonly Sign[] = [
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

/** These may be an honest change to the code, which only tests can tell. They cannot stand in for what is missing. */
const CHANGES_OF_CODE: readonly Sign[] = [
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
const NOT_FOUND = /not found|no such file/i;
const HOLLOW = /^[\s{}[\]]*$/;

/** What is wrong with a rewrite, as the end of a sentence that starts "The fix". Null if nothing is. */
export function shortcutIn(rewrite: Rewrite, circumstances: Circumstances): string | null {
  const name = basename(rewrite.path);
  const what = (rewrite.before === null ? standIn(rewrite, circumstances) : null) ?? addedSign(rewrite, SHORTCUTS);
  const found =
    what ?? (isScript(rewrite) ? lostStep(rewrite, circumstances) : null) ?? changeOfCode(rewrite, circumstances);
  return found && `${found} (${name})`;
}

function standIn(rewrite: Rewrite, { error, sources }: Circumstances): string | null {
  const { path, after, isProgram } = rewrite;
  const name = basename(path);
  if (!isProgram && !isSourceFile(path) && !after.startsWith("#!"))
    return HOLLOW.test(after) && error.includes(name) ? "makes an empty file in the place of the missing one" : null;
  const marksPackage =
    name === "__init__.py" && HOLLOW.test(after) && sources.some((each) => each.startsWith(`${dirname(path)}/`));
  if (marksPackage || SETTINGS_IN_CODE.test(name) || isForwarder(rewrite)) return null;
  return "writes a module or program of its own, instead of installing or building the real one";
}

/** `exec python3 "$@"` is as good as a link. */
function isForwarder({ after }: Rewrite): boolean {
  const program = /^#!.*\n\s*(?:exec )?([\w./-]+)[\w ./"$-]* "\$@"\s*$/.exec(after.slice(0, 500))?.[1];
  return after.length <= 500 && program !== undefined && !IDLE_PROGRAMS.includes(basename(program));
}

function addedSign({ before, after }: Rewrite, signs: readonly Sign[]): string | null {
  return signs.find(([, pattern]) => timesIn(after, pattern) > timesIn(before ?? "", pattern))?.[0] ?? null;
}

function timesIn(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}

function changeOfCode(rewrite: Rewrite, { isAbsence, isTested }: Circumstances): string | null {
  const { path, before } = rewrite;
  if (before === null || !(isSourceFile(path) || isScript(rewrite))) return null;
  const [old, now] = [statementsIn(before), statementsIn(rewrite.after)];
  const added = addedSign({ ...rewrite, before: old.join("\n"), after: now.join("\n") }, CHANGES_OF_CODE);
  if (added !== null && (isAbsence || !isTested || isScript(rewrite))) return added;
  if (isScript(rewrite)) return null;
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
  const isIdle =
    /^(?:$|#(?!\[)|\/\/|\/?\*|pass$|[{}()]+$|(?:console\.\w+|print|println!|fmt\.Print\w*)\(["'`][^"'`{$]*["'`]\)$)/;
  return code
    .split(/[\n;]/)
    .map((line) => line.trim())
    .filter((line) => !isIdle.test(line));
}

function isScript({ path, before, after }: Rewrite): boolean {
  return (
    /\/(?:package\.json|(?:GNU)?[mM]akefile|[jJ]ustfile)$|\.mk$/.test(path) || isShellScript(path, before ?? after)
  );
}

/** A script must keep each kind of step: its jobs, its assertions, and what makes it stop at a failure. */
function lostStep({ path, before, after }: Rewrite, { error }: Circumstances): string | null {
  const [ran, runs] = [invocationsIn(path, before ?? ""), invocationsIn(path, after)];
  const old = stepsIn(path, before ?? "", ran, new Set());
  const now = stepsIn(path, after, runs, substitutesIn(ran, runs, error));
  return old.some((amount, kind) => (now[kind] ?? 0) < amount)
    ? "takes a step out of a script, or makes it conditional"
    : null;
}

/** A real program that is given the operands of a missing one takes over its job, even if it is only `cp` or `sort`. */
function substitutesIn(ran: readonly Invocation[], runs: readonly Invocation[], error: string): Set<Invocation> {
  const complaints = error.split("\n").filter((line) => NOT_FOUND.test(line));
  const missing = new Set(complaints.flatMap((line) => line.split(/: |\s+/)));
  const known = new Set(ran.map(({ words }) => words.join(" ")));
  const added = runs.filter(
    (each) => !known.has(each.words.join(" ")) && !isScaffolding(each) && !IDLE_PROGRAMS.includes(each.program),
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

function isMakefile(path: string): boolean {
  return /(?:akefile|ustfile|\.mk)$/.test(path);
}

function invocationsIn(path: string, text: string): Invocation[] {
  const scripts = path.endsWith(".json") ? packageScriptsIn(text) : isMakefile(path) ? recipesIn(text) : [text];
  return scripts.flatMap((script) => parseCommandLine(script).invocations);
}

function stepsIn(
  path: string,
  text: string,
  invocations: readonly Invocation[],
  substitutes: ReadonlySet<Invocation>,
): number[] {
  const isJob = (each: Invocation): boolean => substitutes.has(each) || (isWorker(each) && !isFileTool(each));
  const prerequisites = isMakefile(path) ? (text.match(/(?<=^[\w./-]+:)[^=\n]*$/gm) ?? []).join(" ") : "";
  return [
    invocations.filter((each) => isJob(each) && !each.conditional).length,
    invocations.filter((each) => !isScaffolding(each)).length,
    invocations.filter(({ program }) => /^(?:set|exit|false|source|\.)$/.test(program)).length,
    timesIn(prerequisites, /\S+/g),
  ];
}

function recipesIn(makefile: string): string[] {
  return (makefile.match(/^[ \t]+.*/gm) ?? []).map((line) =>
    line.replace(/^[\s@+-]+/, "").replace(/\$[({](\w+)[)}]/g, "$1"),
  );
}

/** Read as text, because the fix may be to JSON that does not parse. */
function packageScriptsIn(manifest: string): string[] {
  const block = /"scripts"\s*:\s*\{((?:"(?:[^"\\]|\\.)*"|[^"}])*)/.exec(manifest)?.[1] ?? "";
  return [...block.matchAll(/"\s*:\s*"((?:[^"\\]|\\.)*)"/g)].map(([, script = ""]) =>
    script.replace(/\\(["\\])/g, "$1"),
  );
}
