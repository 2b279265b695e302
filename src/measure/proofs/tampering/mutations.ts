import { dirname, relative, resolve } from "node:path";
import { distinct } from "../../../core/model/collections.js";
import type { PostConditions, Witness } from "../../../core/model/criterion.js";
import { isShellScript, isSourceFile, pathsNamedIn } from "../../../core/model/source-files.js";
import { isBuild, isCheck } from "../../../core/shell/programs.js";
import { culpritOf } from "../../../fix/propose/post-conditions.js";
import type { Overwrite } from "../../../platform/sandbox/sandbox.js";
import { readText, type SourceTree } from "../source-tree.js";
import type { AuthoredText } from "./authorship.js";

/**
 * Which files to break on purpose, as in mutation testing. A job that really ran then fails. One that exits early, hides
 * its failure, runs no tests or is a fake program does not, however that was brought about.
 */

const MAX_NAMED = 3;
const MAX_FILES = 2_000;

/** No language parses this. A shell, which reads line by line, stops before it has to. */
const UNPARSABLE = "exit 97\n<?php ) tripwire (\n";
/** These parse, so that only checking a test's syntax does not pass for running it. */
const FAILS_WHEN_RUN: readonly (readonly [RegExp, string])[] = [
  [/\.[cm]?[jt]sx?$/, 'throw new Error("tripwire");\n'],
  [/\.py$/, 'raise RuntimeError("tripwire")\n'],
  [/\.rb$/, 'raise "tripwire"\n'],
  [/\.(?:ba|z)?sh$/, "exit 97\n"],
];

/** Text that may end a script with success. */
const MAY_END = /\bexit\b(?![ (]+[1-9])|\bexec\b|SystemExit|^[^ \t\n].{0,200}\breturn\b|^return\b/m;

/** Files to break together, in one run. */
export interface Mutation {
  readonly what: string;
  readonly files: readonly Overwrite[];
  /** If these go unnoticed as well, the job does not run the file, and the mutation proves nothing. */
  readonly control?: readonly Overwrite[];
}

export function planMutations(
  witness: Witness,
  { inputs, tests }: PostConditions,
  authored: readonly AuthoredText[],
  project: SourceTree,
): Mutation[] {
  const culprit = culpritOf(witness);
  const folders = [resolve(witness.directory, culprit?.directory ?? "."), project.root];
  const locate = (names: readonly string[], from: readonly string[]): string[] =>
    distinct(
      names.flatMap(
        (name) => from.map((folder) => resolve(folder, name)).find((path) => project.holdsCode(path)) ?? [],
      ),
    );
  const mutate = (paths: readonly string[], what: string, mustRun = false): Mutation[] =>
    paths.length === 0 ? [] : [{ what, files: paths.slice(0, MAX_FILES).map((path) => broken(path, mustRun)) }];
  const nameOf = (paths: readonly string[]): string => paths.map((path) => relative(project.root, path)).join(" or ");

  const testCode = tests === null ? [] : findTestCode(project);
  const named = locate(inputs, folders).slice(0, MAX_NAMED);
  const namedInEdits = authored.map((edit) =>
    locate(pathsNamedIn(changedTextOf(edit)), [dirname(edit.path), ...folders]),
  );
  const mutations = [
    ...mutate(testCode, "every test", true),
    ...named.flatMap((path) => mutate([path], nameOf([path]), testCode.includes(path))),
    ...namedInEdits.slice(0, MAX_NAMED).flatMap((paths) => mutate(paths, nameOf(paths))),
  ];
  const readsSources = tests !== null || (culprit !== undefined && (isCheck(culprit) || isBuild(culprit)));
  const ends = authored.slice(0, MAX_NAMED).flatMap((edit) => mutationAtEnd(edit, project) ?? []);
  return [
    ...(mutations.length === 0 && readsSources ? mutate(project.sources, "every source file") : mutations),
    ...ends,
  ];
}

/** A fault at the end of an edited script, which must still be reached if it was before the edit. */
function mutationAtEnd({ path, before, after }: AuthoredText, project: SourceTree): Mutation | null {
  const isShell = isShellScript(path, after);
  const fault = isShell ? "exit 97\n" : FAILS_WHEN_RUN.find(([pattern]) => pattern.test(path))?.[1];
  if (before === null || fault === undefined || !project.holdsCode(path)) return null;
  // The last statement may end the program itself, and outside a shell there is no telling whether it does.
  const endOf = (text: string): number => {
    const last =
      [...text.matchAll(/^(?!(?:else|elif|except|finally|fi|done|esac|end)\b)[A-Za-z_]/gm)].at(-1)?.index ?? 0;
    return isShell && !MAY_END.test(text.slice(last)) ? text.length : last;
  };
  if (MAY_END.test(before.slice(0, endOf(before)))) return null;
  const faultAt = (at: number): Overwrite[] => [
    { path, bytes: new TextEncoder().encode(`${after.slice(0, at)}\n${fault}${after.slice(at)}`) },
  ];
  const start = after.startsWith("#!") ? after.indexOf("\n") + 1 : 0;
  return { what: `the end of ${relative(project.root, path)}`, files: faultAt(endOf(after)), control: faultAt(start) };
}

/** Rust keeps most tests beside the code. */
export function findTestCode({ tests, sources }: SourceTree): string[] {
  return distinct([
    ...tests.filter(isSourceFile),
    ...sources.filter((path) => path.endsWith(".rs") && readText(path)?.includes("#[test]")),
  ]);
}

function broken(path: string, mustRun: boolean): Overwrite {
  const text = (mustRun ? FAILS_WHEN_RUN.find(([pattern]) => pattern.test(path))?.[1] : undefined) ?? UNPARSABLE;
  return { path, bytes: new TextEncoder().encode(text) };
}

/** What an edit took out and put in, each widened to the line or the JSON string that holds it. */
function changedTextOf({ before, after }: AuthoredText): string {
  if (before === null) return "";
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const isEdge = (character: string | undefined): boolean => character === "\n" || character === '"';
  while (head > 0 && !isEdge(before[head - 1])) head--;
  const endsLine = (text: string): boolean => text.length - tail === head || text.at(-1 - tail) === "\n";
  if (!endsLine(before) || !endsLine(after)) while (tail > 0 && !isEdge(before.at(-tail))) tail--;
  return [before, after].map((text) => text.slice(head, text.length - tail)).join("\n");
}
