import { readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join, posix, resolve } from "node:path";
import { sum } from "../../core/model/collections.js";
import type { TextFile } from "../../core/model/run.js";
import { readSmallText } from "../../platform/system/files.js";
import { fill } from "./fill.js";
import { badTask, type WrittenTask } from "./format.js";
import { SUITE_LIMITS } from "./suite.js";

/** The real path of a folder that a task names, relative to the task's own file. */
export function resolveFolder(task: WrittenTask, written: string): string {
  const folder = resolve(dirname(task.file), fill(task, written));
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) throw badTask(task, `${folder} is not a folder`);
  return realpathSync(folder);
}

export function inlineFiles(task: WrittenTask, table: Readonly<Record<string, string>>): TextFile[] {
  const files = Object.entries(table).map(([path, text]) => ({
    path: workspacePath(task, fill(task, path)),
    text: fill(task, text),
  }));
  checkSize(task, files);
  const clash = files.find(({ path }) => files.some((other) => other.path.startsWith(`${path}/`)));
  if (clash) throw badTask(task, `${clash.path} is both a file and a folder`);
  return files;
}

export function readHiddenFiles(task: WrittenTask, root: string): TextFile[] {
  const files: TextFile[] = [];
  const folders = [""];
  for (const folder of folders) {
    for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
      const path = posix.join(folder, entry.name);
      if (entry.isDirectory()) folders.push(path);
      else if (entry.name !== ".DS_Store") files.push({ path, text: readHiddenText(task, join(root, path)) });
      checkSize(task, files);
    }
  }
  return files.sort((a, b) => (a.path < b.path ? -1 : 1));
}

function readHiddenText(task: WrittenTask, path: string): string {
  const text = readSmallText(path);
  if (text === null) throw badTask(task, `${path} is a link to nothing`);
  if (/[\0\uFFFD]/.test(text)) throw badTask(task, `${path} is not UTF-8 text, as hidden files must be`);
  return text;
}

function workspacePath(task: WrittenTask, written: string): string {
  const path = posix.normalize(written);
  if (/^(?:\/|~|\.\.?(?:\/|$))|\/$|\0/.test(path))
    throw badTask(task, `${JSON.stringify(written)} is not the path of a file inside the workspace`);
  return path;
}

function checkSize(task: WrittenTask, files: readonly TextFile[]): void {
  if (files.length > SUITE_LIMITS.files || sum(files, ({ text }) => text.length) > SUITE_LIMITS.characters) {
    const most = `${SUITE_LIMITS.files} files of ${SUITE_LIMITS.characters} characters in all`;
    throw badTask(task, `its hidden files, like an inline fixture, can be at most ${most}`);
  }
}
