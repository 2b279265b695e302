import { existsSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { wordSet } from "../../../core/model/collections.js";
import { parseCommandLine } from "../../../core/shell/parse.js";
import type { WrittenFile } from "../../../platform/sandbox/layer.js";
import { readText } from "../source-tree.js";

/** Text that the fix's author put into a file, as opposed to what an installer, a build or a copy brought. */
export interface AuthoredText {
  readonly path: string;
  /** Null for a new file. */
  readonly before: string | null;
  readonly after: string;
  readonly isProgram: boolean;
}

/** Programs that succeed whatever they are given. */
export const NO_OP_PROGRAMS = wordSet("true : echo printf cat yes test sleep ls tee pwd touch");

const REDIRECTION = />>?\|?\s*(?!&|\/dev\/)[^\s>]/;
const TEXT_TOOL = /^(?:tee|sed|awk|perl|ed|patch|dd|base64|xxd|truncate)$/;
const FEW_FILES = 20;
const EXECUTABLE = 0o111;

/** Of all that a set-up command wrote, the files whose text comes from the command itself. */
export function findAuthoredText(setup: string, directory: string, files: readonly WrittenFile[]): AuthoredText[] {
  const composes = composesText(setup);
  const operands = parseCommandLine(setup).invocations.flatMap(({ words }) => words.slice(1));
  const sources = operands.map((word) => resolve(directory, word.replace(/\*$/, "")));
  const isCopy = (path: string, text: string): boolean =>
    sources.some((source) => readText(source) === text || readText(join(source, basename(path))) === text);
  return files.flatMap((written) => {
    const { path, kept, stats } = written;
    const isProgram = stats.isSymbolicLink() || (stats.mode & EXECUTABLE) !== 0;
    if (isProgram && isNoOpProgram(written)) return { path, before: null, after: "", isProgram };
    const isNamed = setup.includes(basename(path));
    // Among the many files of a real install, some are as short as a stub. The command does not name those.
    const mayBeOwn = isNamed || existsSync(path) || (composes && files.length <= FEW_FILES);
    if (stats.isSymbolicLink() || !mayBeOwn) return [];
    const [before, after] = [readText(path), readText(kept)];
    if (after === null || after === before) return [];
    const known = new Set(wordsIn(before ?? ""));
    const isQuoted = wordsIn(after).every((word) => known.has(word) || setup.includes(word));
    const isShort = after.length - (before?.length ?? 0) <= setup.length;
    const isAuthored = after.trim() === "" ? isNamed : isShort && (isQuoted || composes) && !isCopy(path, after);
    return isAuthored ? { path, before, after, isProgram } : [];
  });
}

function composesText(setup: string): boolean {
  const isInline = (words: readonly string[]): boolean =>
    words.slice(1, 3).some((word) => /^(?:-[cep]|--eval|-)$/.test(word));
  const composes = parseCommandLine(setup).invocations.some(
    ({ program, words }) =>
      TEXT_TOOL.test(program) || (/^(?:python[\d.]*|node|ruby|php)$/.test(program) && isInline(words)),
  );
  return composes || REDIRECTION.test(setup);
}

function wordsIn(text: string): string[] {
  return text.match(/\w+/g) ?? [];
}

/** A link to `true` or the like, or a copy of it. */
function isNoOpProgram({ kept, stats }: WrittenFile): boolean {
  const originals = [...NO_OP_PROGRAMS].flatMap((name) => [`/bin/${name}`, `/usr/bin/${name}`]);
  if (stats.isSymbolicLink())
    return [...originals, "/dev/null"].includes(readlinkSync(kept).replace(/^(?:\.\.\/)+/, "/"));
  return originals.some(
    (path) => existsSync(path) && statSync(path).size === stats.size && readFileSync(path).equals(readFileSync(kept)),
  );
}
