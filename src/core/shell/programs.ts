import { memoisedByIdentity, wordSet } from "../model/collections.js";
import { type Invocation, nameIn } from "./invocation.js";

/** What is known about programs in general, whichever way they fail. */

const BUILTINS = wordSet(
  "cd pushd popd export set unset source . echo printf true false : sleep wait exit read trap pwd local break continue " +
    "set-location push-location pop-location write-host write-output start-sleep",
);
const VIEWERS = wordSet(
  "cat bat head tail less more nl sed awk cut tr sort uniq wc column tee xxd od strings jq yq ls tree find fd stat " +
    "file du df grep egrep fgrep rg ag diff cmp comm which type whereis command man ps pgrep lsof test [ date " +
    "basename dirname realpath readlink printenv env tac zcat zgrep ugrep ack hexdump paste dir findstr where " +
    "get-content get-childitem get-item get-command test-path select-string select-object where-object " +
    "foreach-object sort-object measure-object format-table format-list out-string",
);
const FILE_TOOLS = wordSet(
  "cp mv rm mkdir rmdir touch chmod chown ln mktemp open code vim nano " +
    "copy-item move-item remove-item new-item set-content add-content out-file",
);
const RUNNERS = [
  ["sudo"],
  ["npx"],
  ["bunx"],
  ["uvx"],
  ["uv", "run"],
  ["poetry", "run"],
  ["pipenv", "run"],
  ["bundle", "exec"],
  ["mise", "exec", "--"],
];
const VALUED_RUNNER_FLAG = /^(?:-[pu]|--(?:with|from|python|package|project|directory|extra|group|env-file))$/;
const INTERPRETER = /^(?:python[\d.]*|node|ruby|perl|php|(?:ba|z)?sh|tsx|ts-node|bun)$/;
const VIEWING_JOB =
  /^(?:git (?:log|show|diff|grep|blame|status|ls-files|ls-tree|cat-file|reflog)|gh (?:\w+ (?:view|diff|list)|api|search)|\S+ (?:compose )?logs|tmux capture-pane|curl|wget|journalctl)\b/;
const ROUTINE_JOB = /^(?:git (?:add|branch|checkout|config|init|reset|restore|rev-parse|stash|switch)|p?kill)$/;
const BUILDING_JOB = /\b(?:build|compile|make|gofmt|tsgo|mvnw?|gradlew?|xcodebuild|javac|gcc|clang)\b/;

/** The exit codes by which a program answers "no" or "not yet". A pattern is tried on the job, then its arguments. */
const ANSWERS: readonly (readonly [command: RegExp, ...codes: number[]])[] = [
  [/^(?:[efuz]?grep|rg|ag|ack|findstr|diff|cmp|test|\[|which|where|type|command|hash|printenv)(?: |$)/, 1],
  [/^(?:pgrep|pkill|killall|pidof|lsof|fuser|ps|kill -0|nc .*-\w*z\w*|[jy]q .*(?:-\w*e|--exit-status))(?: |$)/, 1],
  [/^git (?:grep|diff|diff-index|diff-files|config|check-ignore|check-ref-format|merge-base|show-ref)(?: |$)/, 1],
  [/^git (?:cat-file .*-[et]|rev-parse .*--(?:verify|is-[\w-]+)|ls-files .*--error-unmatch)(?: |$)/, 1, 128],
  [/^(?:git ls-remote .*--exit-code|terraform plan .*-detailed-exitcode)/, 2],
  [/^kubectl (?:-\S+ (?:[^-\s]\S* )?)*diff(?: |$)/, 1],
  [/^gh pr checks/, 8],
  [
    /^(?:(?:p?npm|yarn) (?:outdated|ls|list|why|view|info|audit)|(?:\S+ -m |uv )?pip3? show|brew list|tmux has-session)(?: |$)/,
    1,
  ],
  [/^systemctl .*\b(?:status|is-\w+)/, 1, 3, 4],
  [/^robocopy/, 1, 2, 3, 4, 5, 6, 7],
  [/\bpytest .*--(?:collect-only|co)\b/, 5],
];

/** The name that the lists above go by. A project's own `bin/test` is not the system's `test`, so it has none. */
function listedName({ words, program }: Pick<Invocation, "words" | "program">): string {
  const path = words[0] ?? "";
  const isOwnScript = path.includes("/") && !/^\/(?:usr\/|opt\/|bin\/)/.test(path);
  return isOwnScript ? "" : program.toLowerCase().replace(/\.exe$/, "");
}

/** It only arranges things for other commands, or wraps one. */
export function isScaffolding(invocation: Invocation): boolean {
  return invocation.wraps !== null || BUILTINS.has(listedName(invocation));
}

/** It shows text that it did not write, so an error message in its output is probably not its own. */
export function isViewer(invocation: Invocation): boolean {
  return VIEWERS.has(listedName(invocation)) || VIEWING_JOB.test(jobOf(invocation));
}

export function isFileTool(invocation: Invocation): boolean {
  return FILE_TOOLS.has(listedName(invocation));
}

/** It does a job of its own, and its output reports on that job. */
export function isWorker(invocation: Invocation): boolean {
  return !isScaffolding(invocation) && !isViewer(invocation);
}

/** A worker that is more than a step on the way, as `mkdir` and `git add` are. Those seldom fail without saying who did. */
export function isMainJob(invocation: Invocation): boolean {
  return isWorker(invocation) && !isFileTool(invocation) && !ROUTINE_JOB.test(jobOf(invocation));
}

export function isBuild(invocation: Invocation): boolean {
  return isWorker(invocation) && BUILDING_JOB.test(jobOf(invocation));
}

/** It runs code that the project or the agent wrote: `python a.py`, `node -e …`, `go run .`, `./verify.sh`. */
export function runsOwnCode({ words, wraps }: Invocation): boolean {
  if (wraps !== null) return false;
  const [first = "", second = ""] = launchedBy(words);
  if (INTERPRETER.test(nameIn(first))) return second !== "-m" && !isSubcommand(second);
  return /^(?:go|cargo|dotnet|deno|swift) run$/.test(`${first} ${second}`) || /\.(?:sh|py|rb|[cm]?[jt]s)$/.test(first);
}

/** Whether this exit code is the program's way of answering "no" or "not yet". */
export function isAnswer(invocation: Invocation, exitCode: number): boolean {
  const [, ...jobRest] = jobOf(invocation).split(" ");
  const words = launchedBy(invocation.words);
  const name = listedName({ words, program: nameIn(words[0] ?? "") });
  const rest = words.slice(1).filter((word) => !jobRest.includes(word));
  const command = [name, ...jobRest, ...rest].join(" ").slice(0, 500);
  return ANSWERS.some(([pattern, ...codes]) => codes.includes(exitCode) && pattern.test(command));
}

/** It asks for help or a version, or only says what it would do. */
export function isProbe({ words }: Invocation): boolean {
  const isAsking = (word: string): boolean =>
    /^--(?:help|version|dry-?run|collect-only|list-?tests)(?:=|$)/i.test(word);
  return words.some(isAsking) || /^(?:-h|-V|help|version)$/.test(words[1] ?? "");
}

export function isSubcommand(word: string): boolean {
  return /^[a-z][a-z0-9:_-]{0,30}$/.test(word);
}

/** The command that `npx`, `uv run` or the like is asked to run, or else all the words. */
function launchedBy(words: readonly string[]): readonly string[] {
  const runner = RUNNERS.find((prefix) => prefix.every((word, index) => words[index] === word));
  if (!runner) return words;
  let at = runner.length;
  while (words[at]?.startsWith("-")) at += VALUED_RUNNER_FLAG.test(words[at] as string) ? 2 : 1;
  return at < words.length ? words.slice(at) : words;
}

/** The program that does the job, which for `uv run pytest` is `pytest`. */
export function launchedProgram({ words }: Invocation): string {
  return nameIn(launchedBy(words)[0] ?? "");
}

/** The job in a few words, without its files and flags: `git push`, `npm run lint`, `pytest`, `python3 build.py`. */
export const jobOf = memoisedByIdentity(findJob);

function findJob(invocation: Invocation): string {
  const words = launchedBy(invocation.words);
  const [first = "", ...rest] = words;
  const program = nameIn(first);
  if (program === "git") while (rest[0]?.startsWith("-") && rest[1]) rest.splice(0, /^-[cC]$/.test(rest[0]) ? 2 : 1);
  const [second = "", third = ""] = rest;
  const name = listedName({ words, program });
  if (VIEWERS.has(name) || FILE_TOOLS.has(name) || BUILTINS.has(name)) return program;
  if (second === "-m" && program.startsWith("py") && program !== "pytest" && isSubcommand(third))
    return `${program} -m ${third}`;
  if (INTERPRETER.test(program) && /\.\w{1,4}$/.test(second)) return `${program} ${nameIn(second)}`;
  if (!isSubcommand(second)) return program;
  const hasThird = (/^(?:run|exec|compose)$/.test(second) || program === "gh") && isSubcommand(third);
  return hasThird ? `${program} ${second} ${third}` : `${program} ${second}`;
}

const CHECK =
  /\b(?:(?:run)?tests?|pytest|unittest|tox|jest|vitest|mocha|rspec|phpunit|ctest|rubocop|flake8|(?:shell)?check|typecheck|tsc|mypy|pyright|clippy|vet)\b|lint\b/;

/** It runs tests, a linter or a type checker. */
export function isCheck(invocation: Invocation): boolean {
  if (!isWorker(invocation) || invocation.program === "git") return false;
  return CHECK.test(jobOf(invocation)) || invocation.words[1] === "--test";
}

/** False for most command lines that run no check, which saves parsing them. */
export function mayRunACheck(commandLine: string): boolean {
  return CHECK.test(commandLine);
}
