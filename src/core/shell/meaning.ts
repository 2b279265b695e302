import { parse } from "jsonc-parser";
import { basename, join, normalize, resolve } from "pathe";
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
 * not show that two commands do the same job, so any other change waits for a person. The manual has the same list.
 */
const SAFE_CHANGES: readonly ((proposed: ProposedChange) => boolean)[] = [
  usesNamedInterpreter,
  usesPython3,
  usesProjectsOwnCopy,
  quotesPattern,
  goesToOnlyFolder,
];

/** What is known of a change besides the change itself. */
export interface ChangeContext {
  readonly criterion: Criterion;
  /** The advised form has been seen to work in the sandbox, which has no network. */
  readonly workedOffline: boolean;
  readonly files: ProjectFiles;
}

interface ProposedChange extends Correction, ChangeContext {
  readonly mistakes: readonly Mistake[];
}

/** A recorded invocation that the correction changes. Both paths are absolute. */
interface Mistake {
  readonly invocation: Invocation;
  readonly line: CommandLine;
  readonly directory: string;
  readonly project: string;
}

export function keepsMeaning(correction: Correction, context: ChangeContext): boolean {
  if (correction.partial) return false;
  const mistakes = context.criterion.witnesses.flatMap((witness) => {
    const line = parseCommandLine(witness.command);
    return line.invocations.flatMap((invocation) => {
      const directory = directoryOf(invocation, witness.directory);
      const isMistake = directory !== null && makesMistake(correction, invocation, witness);
      return isMistake ? { invocation, line, directory, project: witness.project } : [];
    });
  });
  return SAFE_CHANGES.some((matches) => matches({ ...correction, ...context, mistakes }));
}

/** The one word that a change replaces, what it puts in front, and what it puts in its place. */
function launchIn(change: Change): { from: string; launcher: readonly string[]; to: string } | null {
  if (change.kind !== "prefix" || change.from.length !== 1) return null;
  return { from: change.from[0] as string, launcher: change.to.slice(0, -1), to: change.to.at(-1) ?? "" };
}

/** `./run.sh` → `bash run.sh`, for a script that is not executable and begins `#!/usr/bin/env bash`. */
function usesNamedInterpreter({ change, criterion: { signature }, mistakes, files }: ProposedChange): boolean {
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
  const usual = ["", "/bin/", "/usr/bin/"].map((folder) => folder + basename(named));
  return usual.includes(named) ? usual : [named];
}

/** `python` → `python3`, unless the project or the script asks for Python 2. */
function usesPython3({ change, criterion: { signature }, mistakes, files }: ProposedChange): boolean {
  const isRenamed = change.kind === "prefix" && sameWords(change.from, ["python"]) && sameWords(change.to, ["python3"]);
  const wantsPython2 = (mistake: Mistake): boolean =>
    /^#!.*python2/.test(files.read(resolve(mistake.directory, mistake.invocation.words[1] ?? ".")) ?? "") ||
    foldersUpFrom(mistake).some((folder) => files.read(join(folder, ".python-version"))?.startsWith("2"));
  return isRenamed && isMissingProgram(signature, "python") && !mistakes.some(wantsPython2);
}

function foldersUpFrom({ directory, project }: Mistake): string[] {
  return foldersAround(directory).filter((folder) => isWithin(project, folder));
}

const NODE_PROGRAMS = "node_modules/.bin";
const PROGRAM_FOLDERS = [NODE_PROGRAMS, ".venv/bin", "venv/bin"];
/** Runners that never fetch a package, each with the file which shows that the project uses it. */
const RUNNER_FILES = new Map([
  ["pnpm exec", "pnpm-lock.yaml"],
  ["yarn exec", "yarn.lock"],
  ["poetry run", "poetry.lock"],
  ["pdm run", "pdm.lock"],
  ["uv run --no-sync", "uv.lock"],
  ["bundle exec", "Gemfile"],
]);
const NODE_RUNNERS = ["npx", "npx --no-install", "npm exec --", "bunx", "pnpm exec", "pnpm", "yarn"];

/** `pytest` → `poetry run pytest` or `.venv/bin/pytest`, for a program that is not on the PATH. */
function usesProjectsOwnCopy(proposed: ProposedChange): boolean {
  const { change, criterion, mistakes, files } = proposed;
  const launch = launchIn(change);
  if (!launch || !isMissingProgram(criterion.signature, launch.from)) return false;
  const { from: program, launcher, to } = launch;
  const isOwn = (mistake: Mistake): boolean =>
    launcher.length > 0
      ? to === program && runsInstalledCopy(launcher.join(" "), program, mistake, proposed)
      : PROGRAM_FOLDERS.some((folder) => normalize(to) === join(folder, program)) &&
        files.exists(join(mistake.directory, to));
  // A worktree may be gone by now.
  const stillThere = mistakes.filter(({ directory }) => files.exists(directory));
  return stillThere.length > 0 && stillThere.every(isOwn);
}

/** Whether the runner would fetch nothing. One that can must find the program at the root: advice holds in every folder. */
function runsInstalledCopy(runner: string, program: string, mistake: Mistake, proposed: ProposedChange): boolean {
  const { files, workedOffline } = proposed;
  const inProject = (name: string): string[] => foldersUpFrom(mistake).map((folder) => join(folder, name));
  const ownFile = RUNNER_FILES.get(runner);
  if (ownFile && inProject(ownFile).some(files.exists)) return true;
  // It first installs whatever else the project has declared, so only a run shows that there is nothing to fetch.
  if (runner === "uv run") return workedOffline && files.exists(join(mistake.project, ".venv/bin", program));
  // These two take a script of that name before the program.
  const hasScript = (manifest: string): boolean => parse(files.read(manifest) ?? "")?.scripts?.[program] !== undefined;
  if (["pnpm", "yarn"].includes(runner) && inProject("package.json").some(hasScript)) return false;
  return NODE_RUNNERS.includes(runner) && files.exists(join(mistake.project, NODE_PROGRAMS, program));
}

/** `--include=*.ts` → `'--include=*.ts'`. The change touches only patterns that the program matches itself. */
function quotesPattern({ change, criterion: { signature } }: ProposedChange): boolean {
  return change.kind === "quote" && signature.cause === "zsh-unmatched-glob";
}

/** The files that each of these looks for without being told. */
const MANIFESTS = new Map([
  ["npm", ["package.json"]],
  ["pnpm", ["package.json"]],
  ["yarn", ["package.json"]],
  ["cargo", ["Cargo.toml"]],
  ["go", ["go.mod", "go.work"]],
  ["make", ["GNUmakefile", "makefile", "Makefile"]],
]);
/** Words that are surely no path. Any other could be one, even of something that is yet to be made. */
const SWITCH_OR_NUMBER = /^(?:--[a-z][\w-]*(?:=\d+)?|-[a-zA-Z]\d*|-?\d+|--)$/;

/** `node build.mjs` → `cd web && node build.mjs`, where no other folder of the project has a `build.mjs`. */
function goesToOnlyFolder(proposed: ProposedChange): boolean {
  const { change, mistakes, files } = proposed;
  const [first] = mistakes;
  if (change.kind !== "directory" || !first || isFileTool(first.invocation)) return false;
  const missing = missingFilesIn(proposed);
  const folders = [change.from, change.to].map((folder) => join(first.project, folder));
  const mayBeAPath = (word: string): boolean =>
    !SWITCH_OR_NUMBER.test(word) || folders.some((folder) => files.exists(join(folder, word.replace(/^.*=/, ""))));
  if (mistakes.some((mistake) => mayNameAnotherPath(mistake, missing, mayBeAPath))) return false;
  return sameWords(files.foldersHolding(first.project, missing) ?? [], [change.to]);
}

/** The files that the command lacked. A named one must be in the rule, which would otherwise move every use of the program. */
function missingFilesIn({ command, criterion }: ProposedChange): string[] {
  const { cause, subject } = criterion.signature;
  if (cause === "outside-project" || cause === "unknown-script") return MANIFESTS.get(command[0] as string) ?? [];
  return criterion.class === "file_not_found"
    ? command.filter((word) => [word, basename(word)].includes(subject ?? ""))
    : [];
}

/** Whether the rest of the line may name a relative path, which a `cd` would move too. */
function mayNameAnotherPath(
  { invocation, line }: Mistake,
  missing: readonly string[],
  mayBeAPath: (word: string) => boolean,
): boolean {
  const rest = line.source.slice(invocation.pipelineStart);
  if (redirectsAFile(rest) || /[$`]/.test(rest)) return true;
  return line.invocations.some((each) => {
    if (each.offset < invocation.pipelineStart) return false;
    const { words, program, wraps, piped, assignments, globs } = each;
    const unknown = words.slice(1, wraps ?? undefined).filter(mayBeAPath);
    if (globs.length > 0 || assignments.some((assignment) => !/=(?:\d+|true|false)$/.test(assignment))) return true;
    if (each === invocation || (MANIFESTS.has(program) && words[0] === invocation.words[0]))
      return unknown.some((word) => !missing.includes(word) && !isTaskOf(each, word));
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
