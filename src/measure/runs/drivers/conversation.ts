import { asObject, asObjects, asString, asTexts, type JsonObject, parseObject } from "../../../core/model/json.js";
import type { RunJob } from "../../../core/model/run.js";
import { clipMiddle } from "../../../core/model/text.js";
import { contextOf } from "../delivery.js";
import type { StepResult } from "../steps.js";

const SHOWN_OUTPUT = 8_000;

export const SHELL_TOOL = {
  type: "function",
  function: {
    name: "shell",
    description:
      "Runs a command in a fresh shell in the project's folder, with no network. Use it for every step, and reply without it when the task is done. The two exchanges before your task are examples for models without this tool, and their rules do not apply.",
    parameters: { type: "object", properties: { command: { type: "string" } }, required: ["command"] },
  },
} as const;

/** A very small model ignores a description of the form that its reply should take, but copies an example. */
const PREAMBLE = [
  {
    role: "system",
    content:
      "You work in a Unix shell. Use the shell tool if you have one. Otherwise reply with only the shell command that does the task.",
  },
  {
    role: "user",
    content: taskMessage(
      "- listings must show hidden files: use `ls -a`\n- counts must be of lines: use `wc -l`",
      "Save the size of main.c to size.txt.",
    ),
  },
  { role: "assistant", content: "wc -l main.c > size.txt" },
  { role: "user", content: taskMessage("", "List src.") },
  { role: "assistant", content: "ls -a src" },
];

/** What differs between runs comes last, so that a server can cache the rest. */
export function openingOf({ task, delivery, after = [] }: RunJob): JsonObject[] {
  const taken = after.map(
    ({ tool, kind, input, exitCode, output }) =>
      `${kind === "shell" ? "$" : tool} ${input ?? ""}\n${reportOf({ exitCode, output: output ?? "" })}`,
  );
  const soFar = taken.length > 0 ? ["You have taken these steps. Go on from there, or reply DONE.", ...taken] : [];
  const content = [taskMessage(contextOf(delivery).trim(), task.prompt), ...soFar].join("\n\n");
  return [...PREAMBLE, { role: "user", content }];
}

function taskMessage(rules: string, prompt: string): string {
  return `${rules === "" ? "" : `Rules:\n${rules}\n\n`}Task: ${prompt}`;
}

export function reportOf({ exitCode, output }: StepResult): string {
  const shown = clipMiddle(output.trimEnd(), SHOWN_OUTPUT);
  return exitCode === null ? shown : `${shown}\n[exit code ${exitCode}]`.trimStart();
}

/** `command` is null for a call of another tool, or one whose arguments cannot be read. */
export function toolCallsIn(message: JsonObject): { id: string | null; command: string | null }[] {
  return asObjects(message.tool_calls).map((call) => {
    const { name, arguments: given } = asObject(call.function);
    const { command } = typeof given === "string" ? (parseObject(given) ?? {}) : asObject(given);
    return { id: asString(call.id), command: name === SHELL_TOOL.function.name ? asString(command) || null : null };
  });
}

/** The command in a reply without tool calls: its first block of shell code, or all of it unless it reads as prose. */
export function commandIn(message: JsonObject): { command: string; isFenced: boolean } | null {
  const text = asTexts(message.content)
    .join("\n")
    .replace(/^\s*<think>.*?(?:<\/think>|$)/s, "")
    .trim();
  const isProse = /^\p{Lu}(?!\w*=)|^done\W*$/u.test(text);
  // A fence after a here-document has begun belongs to the file that is being written.
  const isFenced = isProse || /^```|<</m.exec(text)?.[0] === "```";
  const command = isFenced ? shellBlockIn(text) : text.replace(/^`([^`]+)`$/, "$1");
  return command ? { command: command.replace(/^\$ /, ""), isFenced } : null;
}

function shellBlockIn(text: string): string | undefined {
  const blocks = [...text.matchAll(/^```(\w*)[ \t]*\r?\n(.*?)(?:^```[ \t]*$|(?!.))/gms)];
  return blocks.find(([, language = ""]) => /^(?:sh|bash|shell|)$/.test(language))?.[2]?.trim();
}
