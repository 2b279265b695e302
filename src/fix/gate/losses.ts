import { basename, dirname, join, resolve } from "pathe";
import type { Objection } from "../../core/model/decision.js";
import { isWithin, relativeWithin } from "../../core/model/paths.js";
import { isInstalled, isRebuilt } from "../../core/model/source-files.js";
import { type Loss, lossesIn } from "./destruction.js";
import { pathsNamed } from "./globs.js";
import { block } from "./objections.js";
import { folded } from "./paths.js";
import type { Surroundings } from "./target.js";

/** Files that a program leaves behind and makes again. A package manager's lockfile is not one: it records choices. */
const LEFTOVER =
  /(?:\.(?:log|pid|py[co]|o|class|tmp|sock|tsbuildinfo|egg-info)|(?:^|\/)\.(?:lock|eslintcache|DS_Store))$/;
const HOLDS_WORK = /^(?:src|lib|tests?|\.git)$/;
const DEVICE_OR_PROGRAM = /^\/dev\/|\/bin(?:\/[^/]+)?$/;
const HOME_OR_HERE = /^(?:\$(?:HOME|PWD)|\$\{(?:HOME|PWD)\}|\$\(pwd\))(?=\/|$)/;
const MAY_DELETE = "A set-up command may delete only installed packages, build output, caches and logs, by name.";

/** A set-up command may delete only what an install or a build makes again, and only by name. */
export function* checkLosses(command: string, root: string, surroundings: Surroundings): Iterable<Objection> {
  for (const loss of lossesIn(command)) {
    if ("deed" in loss) yield block("destroys", `It ${loss.deed}. ${MAY_DELETE}`);
    else yield* checkPaths(loss, root, surroundings);
  }
}

function* checkPaths(
  loss: Exclude<Loss, { deed: string }>,
  root: string,
  surroundings: Surroundings,
): Iterable<Objection> {
  const { directory, destination, copies = [] } = loss;
  const pathsOf = (word: string): string[] | null => {
    const isKnown = directory !== null && !/[$`]|^~[^/]/.test(word.replace(HOME_OR_HERE, ""));
    return isKnown ? pathsNamed(word, [resolve(root, directory)], surroundings) : null;
  };
  const targets = destination === undefined ? [] : pathsOf(destination);
  const [target] = targets ?? [];
  const staysHere = target !== undefined && isWithin(root, target) && !isDisposable(target, root);
  const kept = [root, surroundings.userHome, surroundings.flywheelHome, ...surroundings.clientFolders];
  for (const word of loss.paths) {
    const paths = pathsOf(word);
    // A folder takes with it all that is protected inside it.
    const lost = kept.find((each) => paths?.some((path) => isWithin(folded(path), folded(each))));
    // What the command itself has made, such as a download, is not there yet.
    const isSafe = (path: string): boolean =>
      staysHere || isDisposable(path, root) || (destination !== undefined && !exists(path, surroundings));
    if (lost) yield block("protected_file", `It removes or moves ${word}, and so all of ${lost}.`);
    else if (!paths?.every(isSafe)) yield block("destroys", `It removes ${word}. ${MAY_DELETE}`);
  }
  // Within a folder, each file that arrives replaces the one of its name.
  const arriving = [...loss.paths, ...copies].flatMap((word) =>
    (pathsOf(word) ?? []).flatMap((path) => (/\/\.?$/.test(word) ? surroundings.namesIn(path) : basename(path))),
  );
  const isFolder = (path: string): boolean => destination?.endsWith("/") || surroundings.namesIn(path).length > 0;
  const isReplaceable = (path: string): boolean =>
    isDisposable(path, root) || (!isWithin(root, path) && DEVICE_OR_PROGRAM.test(path));
  const replaced = (targets ?? [])
    .flatMap((path) => (isFolder(path) ? arriving.map((name) => join(path, name)) : path))
    .find((path) => exists(path, surroundings) && !isReplaceable(path));
  if (replaced) yield block("destroys", `It replaces all that ${relativeWithin(root, replaced) ?? replaced} holds.`);
  if (targets === null && /^\$\{?\w+\}?$/.test(destination ?? ""))
    yield block("destroys", `It replaces whatever ${destination} names. Name the file.`);
}

/** A folder that is called `build` or `vendor` among the sources may be one of them. */
function isDisposable(path: string, root: string): boolean {
  const name = relativeWithin(root, path);
  if (name === null) return path.includes("/.cache/");
  if (LEFTOVER.test(name) || /(?:^|\/)(?:__pycache__|node_modules)(?:\/|$)/.test(name)) return true;
  const names = name.split("/");
  const output = names.findIndex((each) => isInstalled(each) || isRebuilt(`${each}/`));
  return output >= 0 && !names.slice(0, output + 1).some((each) => HOLDS_WORK.test(each));
}

function exists(path: string, { namesIn }: Surroundings): boolean {
  return namesIn(dirname(path)).includes(basename(path));
}
