import { basename, dirname, join, normalize, resolve } from "pathe";
import { sameWords } from "../model/collections.js";
import type { Change, Correction } from "../model/correction.js";
import type { Criterion } from "../model/criterion.js";
import { foldersAround, isWithin } from "../model/paths.js";
import type { ProjectFiles } from "../model/project-files.js";
import { isMissingProgram } from "../model/signature.js";
import { makesMistake } from "./correct.js";
import type { CommandLine, Invocation } from "./invocation.js";
import { directoryOf, parseCommandLine, redirectsAFile } from "./parse.js";
import { isFileTool, jobOf } from "./programs.js";

/**
 * The changes that are known to keep a command's meaning, each only where the original could not have run. Exit 0 does
 * not show that two commands do the same job, so any other change waits for a person. docs/fixes.md has the same list.
 */
const KINDS: readonly ((question: Question) => boolean)[] = [
  usesNamedInterpreter,
  usesPython3,
  usesProjectsOwnCopy,
  quotesPattern,
  goesToOnlyFolder,
];

interface Question extends Correction {
  readonly criterion: Criterion;
  readonly mistakes: readonly Mistake[];
  readonly files: ProjectFiles;
}

/** A recorded invocation that the correction changes. Both paths are absolute. */
interface Mistake {
  readonly invocation: Invocation;
  readonly line: CommandLine;
  readonly directory: string;
  readonly project: string;
}

export function keepsMeaning(correction: Correction, criterion: Criterion, files: ProjectFiles): boolean {
  if (correction.partial) return false;
  const mistakes = criterion.witnesses.flatMap((witness) => {
    const line = parseCommandLine(witness.command);
    return line.invocations.flatMap((invocation) => {
      const directory = directoryOf(invocation, witness.directory);
      const isMistake = directory !== null && makesMistake(correction, invocation, witness);
      return isMistake ? { invocation, line, directory, project: witness.project } : [];
    });
  });
  return KINDS.some((isOfKind) => isOfKind({ ...correction, criterion, mistakes, files }));
}

/** The one word that a change replaces, what it puts in front, and what it puts in its place. */
function launchIn(change: Change): { from: string; launcher: readonly string[]; to: string } | null {
  if (change.kind !== "prefix" || change.from.length !== 1) return null;
  return { from: change.from[0] as string, launcher: change.to.slice(0, -1), to: change.to.at(-1) ?? "" };
}

/** `./run.sh` → `bash run.sh`, for a script that is not executable and begins `#!/usr/bin/env bash`. */
function usesNamedInterpreter({ change, criterion: { signature }, mistakes, files }: Question): boolean {
  const launch = launchIn(change);
  if (signature.cause !== "script-not-executable" || launch?.launcher.length !== 1) return false;
  const { from, launcher, to } = launch;
  if (basename(signature.subject ?? "") !== basename(from) || normalize(from) !== normalize(to)) return false;
  const scripts = mistakes.flatMap(({ directory }) => files.read(resolve(directory, from)) ?? []);
  return scripts.length > 0 && scripts.every((text) => interpretersOf(text).includes(launcher[0] as string));
}

/** The names of a script's interpreter. None if its first line also sets options, such as `-e`, which would be lost. */
function interpretersOf(script: string): string[] {
  const named = /^#![ \t]*(?:\S*\/env[ \t]+)?(\S+)[ \t]*(?:\r?\n|$)/.exec(script)?.[1];
  if (named === undefined) return [];
  return ["/bin", "/usr/bin"].includes(dirname(named)) ? [named, basename(named)] : [named];
}

function usesPython3({ change, criterion: { signature } }: Question): boolean {
  const isRenamed = change.kind === "prefix" && sameWords(change.from, ["python"]) && sameWords(change.to, ["python3"]);
  return isRenamed && isMissingProgram(signature, "python");
}

const NODE_PROGRAMS = "node_modules/.bin";
const PYTHON_PROGRAMS = ".venv/bin";
/** A runner that never fetches is the project's if this file of its own is there. */
const RUNNER_FILES = new Map([
  ["pnpm exec", "pnpm-lock.yaml"],
  ["yarn exec", "yarn.lock"],
  ["poetry run", "poetry.lock"],
  ["pdm run", "pdm.lock"],
  ["uv run --no-sync", "uv.lock"],
  ["bundle exec", "Gemfile"],
]);
/** One that fetches what it lacks has no need to, once the project has installed the program in this folder. */
const RUNNER_FOLDERS = new Map([
  ["npx", NODE_PROGRAMS],
  ["npx --no-install", NODE_PROGRAMS],
  ["bunx", NODE_PROGRAMS],
  ["pnpm exec", NODE_PROGRAMS],
  ["uv run", PYTHON_PROGRAMS],
]);

/** `pytest` → `poetry run pytest` or `.venv/bin/pytest`, for a program that is not on the PATH. */
function usesProjectsOwnCopy({ change, criterion: { signature }, mistakes, files }: Question): boolean {
  const launch = launchIn(change);
  if (!launch || !isMissingProgram(signature, launch.from)) return false;
  const { from: program, launcher, to } = launch;
  const runner = launcher.join(" ");
  if (runner === "") {
    const isInstalledCopy = [NODE_PROGRAMS, PYTHON_PROGRAMS].some((folder) => normalize(to) === join(folder, program));
    return isInstalledCopy && mistakes.some(({ directory }) => files.exists(join(directory, to)));
  }
  const folder = RUNNER_FOLDERS.get(runner);
  const signs = [RUNNER_FILES.get(runner), folder && join(folder, program)].flatMap((name) => name ?? []);
  const folders = mistakes.flatMap(({ directory, project }) =>
    foldersAround(directory).filter((each) => isWithin(project, each)),
  );
  return to === program && folders.some((each) => signs.some((name) => files.exists(join(each, name))));
}

/** `--include=*.ts` → `'--include=*.ts'`. The change touches only patterns that the program matches itself. */
function quotesPattern({ change, criterion: { signature } }: Question): boolean {
  return change.kind === "quote" && signature.cause === "zsh-unmatched-glob";
}

/** The file that each of these looks for without being told. */
const MANIFESTS = new Map([
  ["npm", "package.json"],
  ["pnpm", "package.json"],
  ["yarn", "package.json"],
  ["cargo", "Cargo.toml"],
  ["go", "go.mod"],
  ["make", "Makefile"],
]);
/** A switch or a number. Any other word could be a path. */
const NO_PATH = /^(?:--[a-z][\w-]*(?:=\d+)?|-[a-zA-Z]\d*|-?\d+|--)$/;

/** `node build.mjs` → `cd web && node build.mjs`, where no other folder of the project has a `build.mjs`. */
function goesToOnlyFolder(question: Question): boolean {
  const { change, mistakes, files } = question;
  const [first] = mistakes;
  const missing = missingFileIn(question);
  if (change.kind !== "directory" || !first || missing === null || isFileTool(first.invocation)) return false;
  return (
    mistakes.every((mistake) => !mayNameAnotherPath(mistake, missing)) &&
    sameWords(files.foldersHolding(first.project, missing) ?? [], [change.to])
  );
}

/** It must be among the rule's own words, or the rule would send every use of the program to that folder. */
function missingFileIn({ command, criterion }: Question): string | null {
  const { cause, subject } = criterion.signature;
  if (cause === "outside-project" || cause === "unknown-script") return MANIFESTS.get(command[0] as string) ?? null;
  if (criterion.class !== "file_not_found") return null;
  return command.find((word) => word === subject || basename(word) === subject) ?? null;
}

/** A `cd` moves the rest of the line too. */
function mayNameAnotherPath({ invocation, line }: Mistake, missing: string): boolean {
  const rest = line.source.slice(invocation.pipelineStart);
  if (redirectsAFile(rest) || /[$`]/.test(rest)) return true;
  return line.invocations.some((each) => {
    if (each.offset < invocation.pipelineStart) return false;
    const { words, program, wraps, piped, assignments, globs } = each;
    const unknown = words.slice(1, wraps ?? undefined).filter((word) => !NO_PATH.test(word));
    if (globs.length > 0 || assignments.some((assignment) => !/=(?:\d+|true|false)$/.test(assignment))) return true;
    if (each === invocation) return unknown.some((word) => word !== missing && !isTaskOf(each, word));
    if (words[0] !== program) return true;
    if (program === "echo") return false;
    // The first operand of `grep` is its pattern.
    if (piped && program === "grep" && !words.includes("-f")) return unknown.length > 1;
    return unknown.length > 0 || !(wraps !== null || (piped && /^(?:head|tail|cat|wc|sort|uniq)$/.test(program)));
  });
}

/** `run` and `build` in `npm run build`. Another program's first operand may as well be a folder. */
function isTaskOf(invocation: Invocation, word: string): boolean {
  return MANIFESTS.has(invocation.program) && jobOf(invocation).split(" ").includes(word);
}
