import type { Objection } from "../../core/model/decision.js";
import { isWithin, relativeWithin } from "../../core/model/paths.js";
import type { Policy } from "../../core/model/policy.js";
import type { Invocation } from "../../core/shell/invocation.js";
import { directoryOf, parseCommandLine } from "../../core/shell/parse.js";
import { jobOf } from "../../core/shell/programs.js";
import { isGlob, pathsNamed } from "./globs.js";
import { checkLosses } from "./losses.js";
import { block } from "./objections.js";
import { folded, foldedBelow, matchesPattern, whyClosedToEnvironment } from "./paths.js";
import type { Judges } from "./protected-checks.js";
import { checkSize, type Surroundings } from "./target.js";
import { roleOf } from "./tests.js";
import { wordsOf } from "./text.js";

/** Jobs that change the text of the files that they name, or may. `chmod`, `mkdir` and installers do not. */
const REWRITES = /^(?:sed|perl|awk|ed|tee|rm|unlink|mv|dd|truncate|patch|find|git (?:rm|mv|checkout|restore))(?: |$)/;
const COPIES = /^(?:cp|ln|install|rsync)$/;
const REDIRECTED = />[>|]?\s*([^\s;|&<>()]+)/g;
const SETS_A_TASK = /^(?:p?npm|bun) (?:pkg (?:set|delete) .*\bscripts\b|set-script\b)/;

/** A command can do anything, so a person always reads it. This refuses what it plainly may not do. */
export function* checkSetup(
  command: string,
  root: string,
  judges: Judges,
  surroundings: Surroundings,
  policy: Policy,
): Iterable<Objection> {
  yield* checkSize({ added: command, removed: "" }, policy);
  const { invocations } = parseCommandLine(command);
  const own = invocations.find(({ program }) =>
    ["flywheel", ...surroundings.protectedPaths.programs].includes(program),
  );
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
    return pathsNamed(word, isGlob(word) && users.length > 0 ? users.map(folderOf) : folders, surroundings);
  };
  yield* checkLosses(command, root, surroundings);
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
    const why = paths.map((path) => whyClosed(path, root, surroundings, policy)).find(Boolean);
    if (why) yield block("protected_file", `It names ${word}, which is protected: ${why}.`);
    else if (rewritten.has(word) && paths.some((path) => isJudging(path, root, judges)))
      yield block("edits_judge", `It may rewrite ${word}. A fix may not change what judges it.`);
  }
}

function rewrittenBy(invocation: Invocation): string[] {
  const operands = invocation.words.slice(1).filter((word) => !word.startsWith("-"));
  if (COPIES.test(invocation.program)) return operands.slice(-1);
  return REWRITES.test(jobOf(invocation)) ? operands : [];
}

function whyClosed(path: string, root: string, surroundings: Surroundings, { protect }: Policy): string | null {
  const { userHome, flywheelHome, clientFolders, linkedFrom } = surroundings;
  const holdsIt = (folder: string): boolean => isWithin(folded(folder), folded(path)) && !isWithin(folder, root);
  if ([flywheelHome, ...clientFolders, ...linkedFrom.keys()].some(holdsIt)) return "it holds settings or secrets";
  if (protect.some((glob) => matchesPattern(glob, path, root, userHome))) return "your settings protect it";
  return whyClosedToEnvironment(foldedBelow(root, path), surroundings.protectedPaths);
}

function isJudging(path: string, root: string, judges: Judges): boolean {
  const name = relativeWithin(root, path);
  return name !== null && (judges.tasks.has(path) || roleOf(name, path, judges) !== null);
}
