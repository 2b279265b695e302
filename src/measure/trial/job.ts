import { basename } from "pathe";
import type { Occurrence } from "../../core/model/cluster.js";
import { sameWords } from "../../core/model/collections.js";
import type { RunCall } from "../../core/model/run.js";
import { isJobReport } from "../../core/model/signature.js";
import { type Invocation, nameIn } from "../../core/shell/invocation.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import { isMainJob, isScaffolding, isSubcommand, isViewer } from "../../core/shell/programs.js";
import { compareAttempts } from "../../diagnose/label/compare.js";
import { surelyRan } from "./control-flow.js";

/**
 * Whether a run did the job that a recorded call failed at: it ran the same script or program, and not as a dry run.
 */

/** Programs that run the command which follows their own words and options. */
const LAUNCHER =
  /^(?:(?:npm|pnpm|yarn|bun|deno)(?: (?:run(?:-script)?|exec|dlx|x|task))?|(?:uv|poetry|pipenv|pdm|hatch|rye|pipx|pixi|conda|(?:micro)?mamba|coverage) run|(?:bundle|mise|asdf|rbenv|pyenv|composer) exec|sudo|npx|bunx|uvx|uv(?= pip )|corepack|xcrun|xvfb-run|cross-env|dotenv|caffeinate)(?= )/;
const TAKES_A_VALUE =
  /^(?:-[puCF]|--(?:with|from|python|package|project|directory|extra|group|env-file|prefix|dir|cwd|filter|workspace|name))$/;
/** Interpreters, with the options under which each still runs its script, and those that take a value. */
const INTERPRETERS: readonly (readonly [program: RegExp, running: RegExp, valued: RegExp])[] = [
  [/^(?:ba|da|k|z)?sh$/, /^(?:[-+][aefiluvx]*o?|--(?:login|norc|noprofile|posix|verbose)?)$/, /^[-+]\w*o$/],
  [/^(?:source|\.)$/, /^--$/, /^$/],
  [/^(?:python[\d.]*|py)$/, /^-(?:[3bBEIOqsSuv]+|m|[WX].*)$/, /^-[WX]$/],
  [/^(?:node|tsx|ts-node)$/, /^(?:-r$|--(?!eval|print|v8-options))/, /^(?:-r|--(?:import|require|loader))$/],
  [/^(?:ruby|perl|php)$/, /^-(?:[wW]|[Id].*|-y?jit|-(?:en|dis)able.*)$/, /^-[Id]$/],
];
/** Options that ask what a program would do, or let it succeed with nothing done. */
const DRY_RUN_OPTION =
  /^(?:-[h?]|-V+|no_?exec|--?(?:help|usage|version|dry(?:[-_]?run)?|validate(?:-only)?|cache-show|no-?(?:op|act|run|exec(?:ute)?|emit)|just-print|recon|query|simulate|pretend|what-?if|check(?:-only)?|syntax-check|co|collect-?only|setup-(?:only|plan)|fixtures|markers|list(?:-?\w+)*|(?:show|print)-?config|if-present|pass-?with-?no-?tests|D?skip-?tests)(?:=.*)?)$/i;
const DRY_RUN_BY_PROGRAM: readonly (readonly [program: RegExp, option: RegExp])[] = [
  [/^g?make$/, /^-[a-z]*[nqt][a-z]*$/],
  [/^gradlew?$/, /^-m$/],
  [/^(?:rsync|git)$/, /^-[a-z]*n[a-z]*$/],
];
const DRY_RUN_VARIABLE = /^\w*(?:DRY_?RUN|NO_?OP)\w*=(?!0|false|$)|^SHELLOPTS=.*noexec|^MAKEFLAGS=-?[a-z]*n/i;

export function didJobOf(failed: Occurrence, calls: readonly RunCall[]): boolean {
  // A mistyped test command is mended once the tests run. A red test is mended only once it is green.
  const mayBeRed = failed.failure.diagnosis.nature === "friction";
  const worked = calls.filter(
    ({ kind, status, failure }) =>
      kind === failed.kind && (status === "ok" || (mayBeRed && failure && isJobReport(failure.diagnosis.class))),
  );
  if (failed.kind !== "shell") return worked.some((call) => isSameToolJob(failed, call));

  const jobs = jobsOf(failed);
  const isJob = (later: Invocation): boolean => jobs.some((job) => carriesOut(later, job, failed));
  return worked.some(({ input, status, exitCode, failure }) => {
    const succeeded = status === "ok";
    return surelyRan(input ?? "", {
      isJob,
      succeeded,
      hasRedTests: failure?.diagnosis.class === "test_failure",
      searchesShow: !succeeded || exitCode === 0,
      needsOutput: !mayBeRed,
    });
  });
}

/** Whether `later` really runs the job. The labeller's test for a recovery is too loose: it takes `sh -n job` for `job`. */
function carriesOut(later: Invocation, job: Invocation, { failure, recoveredBy }: Occurrence): boolean {
  const attempt = (invocation: Invocation) => ({ invocation, place: (): null => null });
  const repeats = (one: Invocation, other: Invocation): boolean =>
    compareAttempts(attempt(other), attempt(one), failure.diagnosis.signature) !== null;
  const runsIt = (one: Invocation): boolean => !isDryRun(one, job) && !takesAsArgument(one, job);
  const recoveries = commandsIn(recoveredBy?.input).filter((recovery) => repeats(recovery, job) && runsIt(recovery));
  const isLike = (model: Invocation): boolean =>
    sameWords(targetOf(later.words), targetOf(model.words)) || (hasTargetOf(later, model) && repeats(later, model));
  return runsIt(later) && [job, ...recoveries].some(isLike);
}

/** The commands that the failed call was meant to run. After a failed `cd` or wrapper, those are the later ones. */
function jobsOf({ input, failure: { culprit } }: Occurrence): Invocation[] {
  const all = commandsIn(input);
  const [blamed, later] = [
    all.filter(({ offset }) => offset === culprit),
    all.filter(({ offset }) => offset > (culprit ?? -1)),
  ];
  return [blamed, later.filter(isMainJob), later].find((jobs) => jobs.length > 0) ?? all;
}

function commandsIn(line: string | null | undefined): Invocation[] {
  const { invocations } = parseCommandLine(line ?? "");
  const commands = invocations.filter((invocation) => !isScaffolding(invocation));
  return commands.length > 0 ? commands : [...invocations];
}

function isSameToolJob(failed: Occurrence, call: RunCall): boolean {
  if (call.kind === "read" || call.kind === "edit") return basename(failed.input ?? "") === basename(call.input ?? "");
  return call.kind === "search" || call.tool === failed.tool;
}

/** The words from the script, module, task or program that does the work: `uv run python -u a.py x` gives `a.py x`. */
function targetOf(words: readonly string[]): readonly string[] {
  const [first = "", ...rest] = words;
  const named = [nameIn(first), ...rest];
  const launcher = LAUNCHER.exec(named.slice(0, 3).join(" "))?.[0];
  const launched =
    launcher === undefined ? scriptOf(named) : afterOptions(named, launcher.split(" ").length, TAKES_A_VALUE);
  if (launched.length === 0) return named;
  // Options may stand before the `run`, as in `npm --silent run test`.
  const isRun = launcher && /^(?:run|exec)$/.test(launched[0] as string) && launched.length < rest.length;
  return targetOf(isRun ? [first, ...launched] : launched);
}

function scriptOf(words: readonly string[]): readonly string[] {
  const [, running, valued] = INTERPRETERS.find(([program]) => program.test(words[0] as string)) ?? [];
  if (!running || !valued) return [];
  const script = afterOptions(words, 1, valued);
  const options = words.slice(1, words.length - script.length);
  return options.every((word) => !word.startsWith("-") || running.test(word)) ? script : [];
}

function afterOptions(words: readonly string[], start: number, valued: RegExp): readonly string[] {
  let at = start;
  while (/^(?:[-+]|\w+=)/.test(words[at] ?? "")) at += valued.test(words[at] as string) ? 2 : 1;
  return words.slice(at);
}

/** Whether `later` has an option or a variable, which `job` had not, that keeps it from doing the work. */
function isDryRun(later: Invocation, job: Invocation): boolean {
  const [name = "", ...args] = targetOf(later.words);
  const ofProgram = DRY_RUN_BY_PROGRAM.find(([program]) => program.test(name))?.[1];
  const isDryRunOption = (word: string, index: number): boolean => {
    if (isViewer(later)) return /^--(?:help|version)$/.test(word);
    // `-n` with a value is a count or a name.
    const isDry = word === "-n" && !/^(?:\d+|auto|logical)$/.test(later.words[index + 1] ?? "");
    return isDry || DRY_RUN_OPTION.test(word) || (ofProgram?.test(word) ?? false);
  };
  const isVerbose = /test$|\./.test(name) && name !== "vitest";
  const asksAboutItself = /^(?:help|version)$/.test(args[0] ?? "") || (sameWords(args, ["-v"]) && !isVerbose);
  return (
    later.words.some((word, index) => !job.words.includes(word) && isDryRunOption(word, index)) ||
    later.assignments.some((each) => asksForDryRun(each) && !job.assignments.includes(each)) ||
    (later.program === "sudo" && /^-[lv]$/.test(later.words[1] ?? "")) ||
    (asksAboutItself && !sameWords(args, targetOf(job.words).slice(1)))
  );
}

/** A variable may also hold options, as `PYTEST_ADDOPTS` does. */
function asksForDryRun(assignment: string): boolean {
  return DRY_RUN_VARIABLE.test(assignment) || assignment.split(/[=\s"']/).some((word) => DRY_RUN_OPTION.test(word));
}

/** Whether `later` is given the job's script or program as an argument, as a linter or a copy is. */
function takesAsArgument(later: Invocation, job: Invocation): boolean {
  const [[name], [laterName, ...args]] = [targetOf(job.words), targetOf(later.words)];
  const isInContainer = /^(?:docker|podman)$/.test(laterName ?? "") && args.some((word) => /^(?:run|exec)$/.test(word));
  return name !== laterName && !isInContainer && args.some((word) => nameIn(word) === name);
}

/** The same script, task or program, or a variant of it such as `pip3`, with no other subcommand. */
function hasTargetOf(later: Invocation, job: Invocation): boolean {
  const [[name = "", verb = ""], [laterName = "", ...args]] = [targetOf(job.words), targetOf(later.words)];
  const stemOf = (word: string): string => word.replace(/^(?:[ef]?grep|rg|ag)$/, "grep").replace(/-?\d[\d.]*$/, "");
  const [stem, laterStem] = [stemOf(name), stemOf(laterName)];
  if (stem !== laterStem && `g${stem}` !== laterStem && stem !== `g${laterStem}`) return false;
  // To a test runner or a viewer, such a word is a folder or a pattern.
  return (
    !isSubcommand(verb) ||
    /test$|^jest$/.test(name) ||
    isViewer(job) ||
    stemOf(verb) === stemOf(args.find(isSubcommand) ?? "")
  );
}
