import { readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join, posix, resolve } from "node:path";
import { sum } from "../../core/model/collections.js";
import type { ScriptedStep, TextFile } from "../../core/model/run.js";
import { readSmallText } from "../../platform/system/files.js";
import { badTask, SUITE_LIMITS, type WrittenTask } from "./format.js";

/** Turns the fields of a task, as they were written, into its texts, files and script. */

const SLOT = /\{\{(\w+)\}\}/g;
const DEFAULT_CHANCE = 0.7;

/** Puts the task's `with` values, and its name as `id`, into a text. A task without any keeps its braces. */
function fill(task: WrittenTask, text: string): string {
  const given = Object.entries(task.with ?? {});
  if (given.length === 0) return text;
  const values = new Map([["id", task.id], ...given]);
  let length = text.length;
  return text.replace(SLOT, (slot, name: string) => {
    const value = values.get(name);
    if (value === undefined) throw badTask(task, `\`with\` gives no value for ${slot}`);
    length += value.length - slot.length;
    if (length > SUITE_LIMITS.characters)
      throw badTask(task, `a text grows past ${SUITE_LIMITS.characters} characters`);
    return value;
  });
}

export function required(task: WrittenTask, field: "prompt" | "check"): string {
  const text = fill(task, task[field] ?? "").trim();
  if (text === "") throw badTask(task, `it has no ${field}`);
  if (text.length > SUITE_LIMITS.promptCharacters)
    throw badTask(task, `its ${field} is longer than ${SUITE_LIMITS.promptCharacters} characters`);
  return text;
}

/** The solution's commands. The slip is made in place of the last. */
export function scriptOf(task: WrittenTask): ScriptedStep[] | undefined {
  if (task.solution === undefined) {
    if (task.slip) throw badTask(task, "it has a slip, but no solution");
    return undefined;
  }
  const commands = [task.solution].flat();
  return commands.map((command, index) => ({
    command: fill(task, command),
    ...(task.slip && index === commands.length - 1 && { slip: slipOf(task) }),
  }));
}

function slipOf(task: WrittenTask): ScriptedStep["slip"] {
  const { command, cues, chance = DEFAULT_CHANCE } = task.slip ?? {};
  if (!command || !cues) throw badTask(task, "its slip needs a command and cues");
  return { command: fill(task, command), cues: cues.map((cue) => fill(task, cue)), chance, recovers: false };
}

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
