import { distinct } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import { hashBytes, hashValue } from "../../core/model/hash.js";
import { isWithin } from "../../core/model/paths.js";
import type { TextFile } from "../../core/model/run.js";
import type { Snapshots } from "../runs/snapshots.js";
import { findSuite, listCheckFiles } from "./find.js";
import {
  badTask,
  FORMAT_REMEDY,
  inlineFiles,
  type Part,
  readHiddenFiles,
  readTasks,
  required,
  resolveFolder,
  SUITE_LIMITS,
  type Suite,
  type SuiteTask,
  scriptOf,
  type WrittenTask,
} from "./format.js";

interface CheckedTask extends Omit<SuiteTask, "workspace"> {
  readonly fixture: string | readonly TextFile[];
}

/** `where` is a folder, a file of tasks, or the name of a shipped suite. Nothing is kept unless all of it is valid. */
export async function loadSuite(where: string | undefined, snapshots: Snapshots): Promise<Suite> {
  const { name, files } = findSuite(where);
  const checked = checkTasks(readAll(name, files), files);
  const workspaces = new Map<string, string>();
  const tasks: SuiteTask[] = [];
  for (const { fixture, ...task } of checked) {
    const key = hashValue(fixture);
    const workspace =
      workspaces.get(key) ?? (typeof fixture === "string" ? await snapshots.add(fixture) : snapshots.addFiles(fixture));
    workspaces.set(key, workspace);
    tasks.push({ ...task, workspace });
  }
  return { name, hash: hashValue(tasks.map(hashValue)), tasks };
}

/** By a hash of the id: 30% `train`, 30% `validation` and 40% `test`. Adding a task moves no other. */
export function partByHash(id: string): Part {
  const place = Number.parseInt(hashBytes(id).slice(-8), 16) / 2 ** 32;
  if (place < 0.3) return "train";
  return place < 0.6 ? "validation" : "test";
}

function readAll(name: string, files: readonly string[]): WrittenTask[] {
  const tasks = new Map<string, WrittenTask>();
  for (const file of files) {
    for (const task of readTasks(file)) {
      const duplicate = tasks.get(task.id);
      if (duplicate) throw badTask(task, `${duplicate.file} already has a task of that name`);
      tasks.set(task.id, task);
    }
    if (tasks.size > SUITE_LIMITS.tasks) {
      const message = `The suite ${name} has more than ${SUITE_LIMITS.tasks} tasks.`;
      throw new FlywheelError("bad_input", message, "Split it, or name one of its folders or files.");
    }
  }
  if (tasks.size === 0) throw new FlywheelError("bad_input", `The suite ${name} has no tasks.`, FORMAT_REMEDY);
  return [...tasks.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
}

function checkTasks(written: readonly WrittenTask[], files: readonly string[]): CheckedTask[] {
  const hiddenFolders = new Map<string, TextFile[]>();
  const hiddenFiles = written.map((task) => {
    if (typeof task.hidden !== "string") return inlineFiles(task, task.hidden ?? {});
    const folder = resolveFolder(task, task.hidden);
    const hidden = hiddenFolders.get(folder) ?? readHiddenFiles(task, folder);
    hiddenFolders.set(folder, hidden);
    return hidden;
  });
  const secrets = listCheckFiles(written, files);
  return written.map((task, index) => {
    const script = scriptOf(task);
    return {
      id: task.id,
      prompt: required(task, "prompt"),
      fixture: readFixture(task, secrets),
      check: { command: required(task, "check"), files: hiddenFiles[index] ?? [] },
      ...(script && { script }),
      part: task.part ?? partByHash(task.id),
      tags: distinct(task.tags ?? []),
    };
  });
}

function readFixture(task: WrittenTask, secrets: readonly string[]): CheckedTask["fixture"] {
  if (typeof task.fixture !== "string") return inlineFiles(task, task.fixture ?? {});
  const folder = resolveFolder(task, task.fixture);
  const shown = secrets.find((secret) => isWithin(folder, secret));
  if (shown) throw badTask(task, `its fixture holds ${shown}, which the agent must not see`);
  return folder;
}
