import { basename, dirname, isAbsolute, join, matchesGlob, resolve } from "pathe";
import { block, type Objection } from "../../core/model/decision.js";
import { isWithin, relativeWithin } from "../../core/model/paths.js";
import type { Policy } from "../../core/model/policy.js";
import { isInstalled, isRebuilt } from "../../core/model/source-files.js";
import type { Invocation } from "../../core/shell/invocation.js";
import { directoryOf, parseCommandLine } from "../../core/shell/parse.js";
import { jobOf } from "../../core/shell/programs.js";
import { type Loss, lossesIn } from "./destruction.js";
import { folded, foldedBelow, matchesPattern, whyClosedToEnvironment } from "./paths.js";
import type { ProtectedChecks } from "./protected-checks.js";
import { checkSize, type ProtectedPlaces } from "./target.js";
import { roleOf } from "./tests.js";
import { wordsOf } from "./text.js";

/** Jobs that change the text of the files that they name, or may. `chmod`, `mkdir` and installers do not. */
const REWRITES = /^(?:sed|perl|awk|ed|tee|rm|unlink|mv|dd|truncate|patch|find|git (?:rm|mv|checkout|restore))(?: |$)/;
const COPIES = /^(?:cp|ln|install|rsync)$/;
const REDIRECTED = />[>|]?\s*([^\s;|&<>()]+)/g;
const SETS_A_TASK = /^(?:p?npm|bun) (?:pkg (?:set|delete) .*\bscripts\b|set-script\b)/;

/** Files that a program leaves behind and makes again. A package manager's lockfile is not one: it records choices. */
const LEFTOVER =
  /(?:\.(?:log|pid|py[co]|o|class|tmp|sock|tsbuildinfo|egg-info)|(?:^|\/)\.(?:lock|eslintcache|DS_Store))$/;
const HOLDS_WORK = /^(?:src|lib|tests?|\.git)$/;
const DEVICE_OR_PROGRAM = /^\/dev\/|\/bin(?:\/[^/]+)?$/;
const HOME_OR_HERE = /^(?:\$(?:HOME|PWD)|\$\{(?:HOME|PWD)\}|\$\(pwd\))(?=\/|$)/;
const MAY_DELETE = "A set-up command may delete only installed packages, build output, caches and logs, by name.";

/** Names that a glob is also tried on, since they may exist by the time that the command is run. */
const PROTECTED_NAMES = [".git", ".env", ".env.local", ".npmrc", ".ssh", ".husky", ".flywheel"];
const MAX_PATHS = 5_000;
/** In one part of a glob. Each star multiplies the time that a match can take. */
const MAX_STARS = 3;

/** Blocks what a set-up command plainly may not do. No check of its words is complete, so a person always reads it too. */
export function* checkSetup(
  command: string,
  root: string,
  checks: ProtectedChecks,
  places: ProtectedPlaces,
  policy: Policy,
): Iterable<Objection> {
  yield* checkSize({ added: command, removed: "" }, policy);
  const { invocations } = parseCommandLine(command);
  const own = invocations.find(({ program }) => ["flywheel", ...places.protectedPaths.programs].includes(program));
  if (own) yield block("protected_file", `It runs ${own.program}, and so could change settings or permissions.`);
  if (invocations.some(({ words }) => SETS_A_TASK.test(words.join(" "))))
    yield block("edits_judge", "It sets a package's script, which may judge the fix.");
  if (invocations.some((each) => /^git config(?: |$)/.test(jobOf(each))))
    yield block("protected_file", "It runs `git config`, and git's settings can name programs for git to run.");

  const folderOf = (invocation: Invocation): string => directoryOf(invocation, root) ?? root;
  const folders = [...new Set([root, ...invocations.map(folderOf)])];
  const pathsOf = (word: string): string[] | null => {
    const users = invocations.filter(({ words }) => words.includes(word));
    // Judged from every folder, `cd out && rm -r *` would seem to empty the project.
    return pathsNamed(word, isGlob(word) && users.length > 0 ? users.map(folderOf) : folders, places);
  };
  yield* checkLosses(command, root, places);
  const redirected = [...command.matchAll(REDIRECTED)].flatMap(([, word = ""]) => wordsOf(word));
  const rewritten = new Set([...redirected, ...invocations.flatMap(rewrittenBy)]);
  // Only a word with a dot or a slash is surely a path: `credentials` may be a package.
  const named = wordsOf(command).filter((word) => /[./*?]/.test(word) && !word.includes("://"));
  for (const word of new Set([...rewritten, ...named])) {
    const paths = pathsOf(word);
    if (paths === null) {
      yield block("protected_file", `${word} may match too much to be checked. Name the files.`);
      continue;
    }
    const why = paths.map((path) => whyClosed(path, root, places, policy)).find(Boolean);
    if (why) yield block("protected_file", `It names ${word}, which is protected: ${why}.`);
    else if (rewritten.has(word) && paths.some((path) => isJudging(path, root, checks)))
      yield block("edits_judge", `It may rewrite ${word}. A fix may not change what judges it.`);
  }
}

function rewrittenBy(invocation: Invocation): string[] {
  const operands = invocation.words.slice(1).filter((word) => !word.startsWith("-"));
  if (COPIES.test(invocation.program)) return operands.slice(-1);
  return REWRITES.test(jobOf(invocation)) ? operands : [];
}

function whyClosed(path: string, root: string, places: ProtectedPlaces, { protect }: Policy): string | null {
  const { userHome, flywheelHome, clientFolders, linkedFrom } = places;
  const holdsIt = (folder: string): boolean => isWithin(folded(folder), folded(path)) && !isWithin(folder, root);
  if ([flywheelHome, ...clientFolders, ...linkedFrom.keys()].some(holdsIt)) return "it holds settings or secrets";
  if (protect.some((glob) => matchesPattern(glob, path, root, userHome))) return "your settings protect it";
  return whyClosedToEnvironment(foldedBelow(root, path), places.protectedPaths);
}

function isJudging(path: string, root: string, checks: ProtectedChecks): boolean {
  const name = relativeWithin(root, path);
  return name !== null && (checks.tasks.has(path) || roleOf(name, path, checks) !== null);
}

/** A set-up command may delete only what an install or a build makes again, and only by name. */
function* checkLosses(command: string, root: string, places: ProtectedPlaces): Iterable<Objection> {
  for (const loss of lossesIn(command)) {
    if ("action" in loss) yield block("destroys", `It ${loss.action}. ${MAY_DELETE}`);
    else yield* checkPaths(loss, root, places);
  }
}

function* checkPaths(
  loss: Exclude<Loss, { action: string }>,
  root: string,
  places: ProtectedPlaces,
): Iterable<Objection> {
  const { directory, destination, copies = [] } = loss;
  const pathsOf = (word: string): string[] | null => {
    const isKnown = directory !== null && !/[$`]|^~[^/]/.test(word.replace(HOME_OR_HERE, ""));
    return isKnown ? pathsNamed(word, [resolve(root, directory)], places) : null;
  };
  const targets = destination === undefined ? [] : pathsOf(destination);
  const [target] = targets ?? [];
  const staysHere = target !== undefined && isWithin(root, target) && !isDisposable(target, root);
  const kept = [root, places.userHome, places.flywheelHome, ...places.clientFolders];
  for (const word of loss.paths) {
    const paths = pathsOf(word);
    // A folder takes with it all that is protected inside it.
    const lost = kept.find((each) => paths?.some((path) => isWithin(folded(path), folded(each))));
    // What the command itself has made, such as a download, is not there yet.
    const isSafe = (path: string): boolean =>
      staysHere || isDisposable(path, root) || (destination !== undefined && !exists(path, places));
    if (lost) yield block("protected_file", `It removes or moves ${word}, and so all of ${lost}.`);
    else if (!paths?.every(isSafe)) yield block("destroys", `It removes ${word}. ${MAY_DELETE}`);
  }
  // Within a folder, each file that arrives replaces the one of its name.
  const arriving = [...loss.paths, ...copies].flatMap((word) =>
    (pathsOf(word) ?? []).flatMap((path) => (/\/\.?$/.test(word) ? places.namesIn(path) : basename(path))),
  );
  const isFolder = (path: string): boolean => destination?.endsWith("/") || places.namesIn(path).length > 0;
  const isReplaceable = (path: string): boolean =>
    isDisposable(path, root) || (!isWithin(root, path) && DEVICE_OR_PROGRAM.test(path));
  const replaced = (targets ?? [])
    .flatMap((path) => (isFolder(path) ? arriving.map((name) => join(path, name)) : path))
    .find((path) => exists(path, places) && !isReplaceable(path));
  if (replaced) yield block("destroys", `It replaces all that ${relativeWithin(root, replaced) ?? replaced} holds.`);
  if (targets === null && /^\$\{?\w+\}?$/.test(destination ?? ""))
    yield block("destroys", `It replaces whatever ${destination} names. Name the file.`);
}

/** Whether an install or a build makes this path again. A `build` or `vendor` folder among the sources may be source. */
function isDisposable(path: string, root: string): boolean {
  const name = relativeWithin(root, path);
  if (name === null) return path.includes("/.cache/");
  if (LEFTOVER.test(name) || /(?:^|\/)(?:__pycache__|node_modules)(?:\/|$)/.test(name)) return true;
  const names = name.split("/");
  const output = names.findIndex((each) => isInstalled(each) || isRebuilt(`${each}/`));
  return output >= 0 && !names.slice(0, output + 1).some((each) => HOLDS_WORK.test(each));
}

function exists(path: string, { namesIn }: ProtectedPlaces): boolean {
  return namesIn(dirname(path)).includes(basename(path));
}

function isGlob(word: string): boolean {
  return /[*?[]|\{[^}]*,/.test(word);
}

/** What a word may name from any of these folders. Null for a glob that is too wide to judge. */
function pathsNamed(word: string, folders: readonly string[], places: ProtectedPlaces): string[] | null {
  const path = word
    .replace(/^(?:~|\$HOME|\$\{HOME\})(?=\/|$)/, () => places.userHome)
    .replace(/^(?:\$PWD|\$\{PWD\}|\$\(pwd\))(?=\/|$)/, ".");
  const matches = isGlob(word) ? folders.map((each) => expandGlob(path, isAbsolute(path) ? "/" : each, places)) : [];
  if (matches.includes(null)) return null;
  return [...folders.map((folder) => resolve(folder, path)), ...matches.flatMap((each) => each ?? [])];
}

/** The paths that a shell could make of a glob below `start`, or null if they are too many to judge. */
function expandGlob(glob: string, start: string, { namesIn, protectedPaths }: ProtectedPlaces): string[] | null {
  const likely = [...PROTECTED_NAMES, ...protectedPaths.folders];
  let paths = [start];
  for (const part of glob.replace(/\*+/g, "*").split("/")) {
    if (part.split("*").length - 1 > MAX_STARS) return null;
    const matches = (name: string): boolean =>
      (!name.startsWith(".") || /^[.{]/.test(part)) && matchesGlob(folded(name), folded(part));
    paths = paths.flatMap((folder) => {
      const names = isGlob(part) ? [...new Set([...namesIn(folder), ...likely])].filter(matches) : [part];
      return names.map((name) => join(folder, name));
    });
    if (paths.length > MAX_PATHS) return null;
  }
  return paths;
}
