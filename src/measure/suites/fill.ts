import type { ScriptedStep } from "../../core/model/run.js";
import { badTask, type WrittenTask } from "./format.js";
import { SUITE_LIMITS } from "./suite.js";

const SLOT = /\{\{(\w+)\}\}/g;
const DEFAULT_CHANCE = 0.7;

/** Puts the task's `with` values, and its name as `id`, into a text. A task without any keeps its braces. */
export function fill(task: WrittenTask, text: string): string {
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
