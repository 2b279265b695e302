import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { PROTECTED_PATHS } from "../../clients/registry.js";
import { distinct } from "../../core/model/collections.js";
import type { Machine } from "../../core/model/machine.js";
import { isMarkdown, isWithin, relativeWithin } from "../../core/model/paths.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import { isFile, readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { askGit } from "../../platform/system/git.js";
import { folded, foldedBelow, whyClosedToAdvice, whyClosedToEnvironment, whyProtected } from "../gate/paths.js";

const MAX_PROJECT_FILES = 4;
const MAX_LISTED = 60;
const MAX_CANDIDATES = 100;
const MAX_SHOWN_BYTES = 1024 * 1024;
const MANIFESTS = ["package.json", "pyproject.toml", "requirements.txt", "go.mod", "Cargo.toml", "Gemfile", "Makefile"];
const WITHHELD = "[…] Flywheel does not show this file.";

export interface ShownFile {
  readonly path: string;
  /** Null if there is no such file. Not yet redacted. */
  readonly text: string | null;
}

/** The file that a fix would go into. Its text is shown if it is the project's, or instructions in the client's folder. */
export function showTarget(path: string, root: string | null, clientFolder: string): ShownFile {
  const real = resolveLinks(path);
  const folder = resolveLinks(clientFolder);
  const isInstructions = isWithin(folder, real) && isMarkdown(real) && mayBeShown(folder, real);
  const mayShow = isInstructions || (root !== null && mayBeShown(resolveLinks(root), real));
  return { path: (root && relativeWithin(root, path)) ?? path, text: mayShow ? readText(real) : WITHHELD };
}

/**
 * The files that an edit would have to quote: those that the newest failure names, then the manifests. Anyone can put a
 * path in a tool's output, so a named file is shown only where git says that it is the project's and not ignored.
 */
export function showProjectFiles(root: string, members: Members, machine: Machine): ShownFile[] {
  const { input, output, directory } = members.findLast(({ project }) => project === root) ?? members[0];
  const words = distinct(`${input} ${output}`.match(/[\p{L}\p{N}_./-]+/gu) ?? []).filter((word) => word.length < 250);
  const inside = (paths: readonly string[]): string[] =>
    paths.flatMap((path) => relativeWithin(root, resolve(directory ?? root, path)) ?? []);
  const named = inside(words.filter((word) => /[./]/.test(word)).slice(0, MAX_CANDIDATES));
  const manifests = [...inside(MANIFESTS), ...MANIFESTS];
  const realRoot = resolveLinks(root);
  return distinct([...listKnownToGit(root, named, machine), ...manifests])
    .filter((path) => isPlainFile(join(realRoot, path)) && mayBeShown(realRoot, join(realRoot, path)))
    .slice(0, MAX_PROJECT_FILES)
    .map((path) => ({ path, text: readText(join(realRoot, path)) }));
}

/** The names at the top of the project, which tell its package manager and its layout. */
export function listProject(root: string): string[] {
  const entries = existsSync(root) ? readdirSync(root, { withFileTypes: true }) : [];
  const names = entries.map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name));
  return names
    .filter((name) => whyProtected(folded(name), PROTECTED_PATHS) === null)
    .sort()
    .slice(0, MAX_LISTED);
}

/** Those of `paths` that git tracks or would track. Outside a repository, or without git, there are none. */
function listKnownToGit(root: string, paths: readonly string[], machine: Machine): string[] {
  const files = paths.filter((path) => !path.startsWith("."));
  if (files.length === 0) return [];
  const list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ...files];
  const known = new Set(askGit(root, list, machine)?.toString().split("\0"));
  return files.filter((path) => known.has(path));
}

/** A small regular file, and no link: a link could lead to a file that git ignores. */
function isPlainFile(path: string): boolean {
  return isFile(path) && resolveLinks(path) === path && statSync(path).size <= MAX_SHOWN_BYTES;
}

/** Inside the project, and open to a fix of some kind: no secrets, and nothing of git's, ours or a client's settings. */
function mayBeShown(root: string, path: string): boolean {
  const name = foldedBelow(root, path);
  return (
    isWithin(root, path) &&
    [whyClosedToAdvice, whyClosedToEnvironment].some((why) => why(name, PROTECTED_PATHS) === null)
  );
}

function readText(path: string): string | null {
  const bytes = readSmallFile(path);
  return bytes && (bytes.includes(0) ? WITHHELD : new TextDecoder().decode(bytes));
}
