import type { CallResult } from "../../core/model/call.js";
import { asNumber, asString, type JsonObject, parseObject } from "../../core/model/json.js";

/** Takes tasks, commands and results out of the templates that a run's configuration wraps them in. */

/**
 * The commands in a version 1 reply. Only the name of the fence or tag is taken from the run's `action_regex`,
 * because a pattern from a transcript could take for ever to match.
 */
export function commandsIn(reply: string, actionRegex: string | null = null): string[] {
  const [, tag, fence = "bash"] = /^(?:<(\w{1,50})>|```(\w{1,50}))/.exec(actionRegex ?? "") ?? [];
  const block = tag ? `<${tag}>(.*?)</${tag}>` : `\`\`\`${fence}[^\\S\\n]*\\n(.*?)\\n\`\`\``;
  return [...reply.matchAll(new RegExp(block, "gs"))].map(([, command = ""]) => command.trim());
}

/** The task without the standing instructions that `template` put around it. */
export function taskIn(message: string, template: string | null): string {
  const [before = "", after] = (template ?? "").split(/\{\{ *task *\}\}/);
  if (after === undefined || !message.startsWith(before)) return message;
  const fixedText = after.split(/\{[{%#]/)[0]?.trimEnd() ?? "";
  const end = message.lastIndexOf(fixedText);
  return message.slice(before.length, end < before.length ? undefined : end);
}

const TAGGED = /^(?:<exception>(.*?)<\/exception>\s*)?<returncode>(-?\d+)<\/returncode>\s*(.*)$/s;
const TIMED_OUT = /^The last command <command>.*?<\/command> timed out and has been killed\.(.*)$/s;
/** With no template of its own, version 1 prints a Python dictionary. */
const DICTIONARY = /^Observation: \{'output': ['"](.*)['"], 'returncode': (-?\d+)\}$/s;

/** The result of a command that ran, or null if the message is something else. `extra` is version 2's. */
export function decodeObservation(text: string, extra: JsonObject = {}): CallResult | null {
  const { returncode, raw_output, exception_info } = extra;
  if (typeof raw_output === "string") return resultOf(raw_output, asNumber(returncode), asString(exception_info));

  const [, exception = null, code, body] = TAGGED.exec(text) ?? [];
  if (body !== undefined) return resultOf(outputIn(body), Number(code), exception);
  const [, rest] = TIMED_OUT.exec(text) ?? [];
  if (rest !== undefined) return timedOut(outputIn(rest));
  const [, quoted, quotedCode] = DICTIONARY.exec(text) ?? [];
  if (quoted !== undefined) return resultOf(quoted.replace(/\\([n'\\])/g, unescaped), Number(quotedCode), null);

  const fields = text.startsWith("{") ? parseObject(text) : null;
  if (typeof fields?.returncode !== "number") return null;
  const output = asString(fields.output) ?? elided(asString(fields.output_head), asString(fields.output_tail));
  return output === null ? null : resultOf(output, fields.returncode, asString(fields.exception_info));
}

/** Version 2 fills in a result for each command that it did not finish. Why not is in the message after them. */
export function isPlaceholder({ output, flagged }: CallResult): boolean {
  return flagged && output.startsWith("action was not executed");
}

export function isTimeout({ output, flagged }: CallResult): boolean {
  return flagged && output.startsWith(timedOut("").output);
}

function resultOf(output: string, exitCode: number | null, exception: string | null): CallResult {
  if (!exception) return { output, exitCode, flagged: false, excuse: null };
  // The -1 that comes with an exception is not the command's.
  if (/ timed out after \S+ seconds$/.test(exception)) return timedOut(output);
  return { output: `${exception}\n${output}`, exitCode: null, flagged: true, excuse: null };
}

/** The client's own wording quotes the command, and would hide the output behind a long one. */
function timedOut(output: string): CallResult {
  return { output: `Command timed out\n${output}`, exitCode: null, flagged: true, excuse: null };
}

function outputIn(body: string): string {
  const ends = body.startsWith("<output>") ? null : elided(inside("output_head", body), inside("output_tail", body));
  return ends ?? inside("output", body) ?? body;
}

function inside(tag: string, text: string): string | null {
  const [start, end] = [text.indexOf(`<${tag}>\n`), text.lastIndexOf(`</${tag}>`)];
  return start >= 0 && end > start ? text.slice(start + `<${tag}>\n`.length, end) : null;
}

function elided(head: string | null, tail: string | null): string | null {
  return head === null || tail === null ? null : `${head.trimEnd()}\n[…]\n${tail}`;
}

function unescaped(_sequence: string, character: string): string {
  return character === "n" ? "\n" : character;
}
