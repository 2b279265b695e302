import { distinct } from "./collections.js";

/** What a file's name says about it, by the conventions of the common languages. */

const SOURCE = /\.(?:[cm]?[jt]sx?|py|go|rs|sh|bash|zsh|bats|rb|php|pl|lua|java|kt|cs|swift|c|cc|cpp|h|hpp)$/;
const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|__tests__|__snapshots__|testdata|e2e)\//;
const TEST_NAME = /(?:^|\/)tests?[_.-][^/]*$|[._-](?:test|spec)\.\w+$|Tests?\.\w+$|\.bats$/;
const INSTALLED = /(?:^|\/)(?:node_modules|site-packages|\.venv|venv|vendor|target|\.git|__pycache__)(?:\/|$)/;
const REBUILT =
  /(?:^|\/)(?:dist|_?build|out|coverage|[\w.-]*[._]cache|\.(?:next|nuxt|svelte-kit|turbo|vite|tox|nox|gradle|eggs))\//;

export function isSourceFile(path: string): boolean {
  return SOURCE.test(path);
}

export function isShellScript(path: string, text: string): boolean {
  return /\.(?:ba|z)?sh$/.test(path) || /^#!.{0,100}\b(?:ba|z|da)?sh\b/.test(text);
}

/** A test, or its data. `path` is relative to the project. */
export function isTestFile(path: string): boolean {
  return TEST_FOLDER.test(path) || (isSourceFile(path) && TEST_NAME.test(path));
}

/** It lies where a package manager or a build puts things. `path` is relative to the project. */
export function isInstalled(path: string): boolean {
  return INSTALLED.test(path);
}

/** It lies in a folder of build output, or in a cache. `path` is relative to the project. */
export function isRebuilt(path: string): boolean {
  return REBUILT.test(path);
}

/** The words of a command, a script or an error that could be the path of a source file or of a script. */
export function pathsNamedIn(text: string): string[] {
  const words = text.split(/[^\p{L}\p{N}_@.+/-]+/u).map((word) => word.replace(/^\/+/, "/").replace(/\.$/, ""));
  return distinct(
    words.filter((word) => word.length < 500 && (isSourceFile(word) || /^[.\w]+(?:\/[\w-]+)+$/.test(word))),
  );
}
