import { readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join, posix, resolve } from "node:path";
import { parse, TomlError } from "smol-toml";
import * as v from "valibot";
import { sum } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import { isObject } from "../../core/model/json.js";
import type { Check, ScriptedStep, Task, TextFile } from "../../core/model/run.js";
import { listed } from "../../core/model/text.js";
import { readSmallText } from "../../platform/system/files.js";

/** What a suite is, and how a task, as it was written, is parsed into its texts, files and script. */

export const PARTS = ["train", "validation", "test"] as const;

/** Lessons are written from `train` and chosen on `validation`. `test` is sealed: it is scored, and decides nothing. */
export type Part = (typeof PARTS)[number];

export interface SuiteTask extends Task {
  readonly check: Check;
  readonly part: Part;
  /** For people, and for choosing tasks. Failures are never grouped by them. */
  readonly tags: readonly string[];
}

export interface Suite {
  readonly name: string;
  /** Changes with any prompt, fixture, check, script or part, and not with where the suite lies. */
  readonly hash: string;
  readonly tasks: readonly SuiteTask[];
}

export const SUITE_LIMITS = {
  tasks: 5_000,
  /** How far below the suite's folder a file of tasks is looked for. */
  depth: 3,
  promptCharacters: 20_000,
  /** A task's hidden files, and the fixture that it writes inline, are each held to these. */
  files: 200,
  characters: 250_000,
} as const;

export const FORMAT_REMEDY = "Correct it. docs/learning.md describes the format.";

const SLOT = /\{\{(\w+)\}\}/g;
const DEFAULT_CHANCE = 0.7;

/** Valibot's records drop these keys silently. */
const RESERVED = ["__proto__", "constructor", "prototype"];

const TEXT = v.pipe(v.string(), v.regex(/\S/, "it is empty"));
const NAME = v.pipe(v.string(), v.regex(/^\w[\w.-]{0,79}$/, "a name is at most 80 letters, digits, `_`, `.` or `-`"));
const FILES = v.union(
  [TEXT, tableOf(v.string(), v.string())],
  'it must be a folder, or a table of texts whose paths are in quotes, as in { "a.txt" = "text" }',
);

const SLIP = v.partial(
  v.strictObject({
    command: TEXT,
    cues: v.pipe(v.array(TEXT), v.minLength(1, "it is empty")),
    chance: v.pipe(v.number(), v.minValue(0), v.maxValue(1)),
  }),
);

const FIELDS = v.partial(
  v.strictObject({
    prompt: TEXT,
    fixture: FILES,
    check: TEXT,
    hidden: FILES,
    tags: v.array(NAME),
    with: tableOf(v.string(), v.string()),
    solution: v.union([TEXT, v.pipe(v.array(TEXT), v.minLength(1))], "it must be a command, or a list of commands"),
    slip: SLIP,
  }),
);

const TASKS = v.optional(tableOf(NAME, FIELDS), {});

const FILE = v.strictObject({
  defaults: v.optional(FIELDS, {}),
  tasks: TASKS,
  train: TASKS,
  validation: TASKS,
  test: TASKS,
});

type TaskFields = v.InferOutput<typeof FIELDS>;

/** A task as it was written, with its file's defaults filled in. */
export interface WrittenTask extends TaskFields {
  readonly id: string;
  readonly file: string;
  readonly part: Part | null;
}

export function readTasks(file: string): WrittenTask[] {
  const result = v.safeParse(FILE, readToml(file), { message: describe });
  if (!result.success) {
    const problems = result.issues.slice(0, 10).map((issue) => `\n  ${v.getDotPath(issue)}: ${issue.message}`);
    throw new FlywheelError("bad_input", `${file} cannot be used:${problems.join("")}`, FORMAT_REMEDY);
  }
  const { defaults, ...tables } = result.output;
  return [null, ...PARTS].flatMap((part) =>
    Object.entries(tables[part ?? "tasks"]).map(([id, own]) => ({ ...merge(defaults, own), id, file, part })),
  );
}

export function badTask({ id, file }: WrittenTask, problem: string): FlywheelError {
  return new FlywheelError("bad_input", `The task ${id} in ${file} cannot be used: ${problem}.`, FORMAT_REMEDY);
}

function tableOf<Schema extends v.GenericSchema>(
  key: v.GenericSchema<string>,
  value: Schema,
): v.GenericSchema<unknown, Record<string, v.InferOutput<Schema>>> {
  return v.pipe(
    v.custom<Record<string, v.InferInput<Schema>>>(
      isObject,
      "it must be a table that names each entry, and not a list",
    ),
    v.check((table) => !RESERVED.some((name) => Object.hasOwn(table, name)), `${listed(RESERVED)} cannot be names`),
    v.record(key, value),
  );
}

function merge(defaults: TaskFields, own: TaskFields): TaskFields {
  return {
    ...defaults,
    ...own,
    tags: [...(defaults.tags ?? []), ...(own.tags ?? [])],
    with: { ...defaults.with, ...own.with },
    slip: (defaults.slip || own.slip) && { ...defaults.slip, ...own.slip },
  };
}

function readToml(file: string): unknown {
  // A check saved on Windows must still run in sh.
  const text = (readSmallText(file) ?? "").replaceAll("\r\n", "\n");
  if (text.includes("\uFFFD")) throw new FlywheelError("bad_input", `${file} is not UTF-8 text.`, "Save it as UTF-8.");
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const problem = error.message.replace(/^Invalid TOML document: |\n.*/gs, "");
    const message = `${file} is not TOML: ${problem} on line ${error.line}.`;
    throw new FlywheelError("bad_input", message, FORMAT_REMEDY, { cause: error });
  }
}

function describe({ expected, received }: v.BaseIssue<unknown>): string {
  return expected === "never" ? "there is no such field" : `it must be ${expected}, and is ${received}`;
}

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
