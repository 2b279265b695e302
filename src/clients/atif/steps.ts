import type { CallRequest, CallResult } from "../../core/model/call.js";
import type { TranscriptEvent } from "../../core/model/events.js";
import {
  asNumber,
  asObject,
  asObjects,
  asString,
  asTexts,
  isObject,
  type JsonObject,
  parseObject,
} from "../../core/model/json.js";
import { commandsIn } from "../mini-swe-agent/messages.js";
import { EMPTY_RESULT } from "../shared/transcripts/format.js";
import { TERMINUS_PARSE_ERROR, TERMINUS_TIMEOUT } from "./errors.js";
import { decodeResult, describeCall } from "./tool.js";

export interface StepCall extends CallRequest {
  readonly id: string;
}

export function textOf(content: unknown): string {
  return asTexts(content).join("\n");
}

/** Without the results that only point to a subagent's trajectory. */
export function resultsOf(step: JsonObject): JsonObject[] {
  const results = asObjects(asObject(step.observation).results);
  return results.filter((result) => asTexts(result.content).length > 0 || callIdOf(result, step) !== null);
}

/** The calls that an agent's step makes. `key` is unique to the step, and names those that have no id. */
export function callsOf(step: JsonObject, key: string, directory: string | null): StepCall[] {
  const listed = asObjects(step.tool_calls).map((call, index) => ({
    id: asString(call.tool_call_id) || `${key}.${index}`,
    ...describeCall(asString(call.function_name) ?? "", call.arguments, directory),
  }));
  const [result] = resultsOf(step);
  // Commands in the text of a reply are known to have run only if something came back for them.
  if (listed.length > 0 || !result || callIdOf(result, step) !== null) return listed;
  if (TERMINUS_PARSE_ERROR.test(textOf(result.content)))
    return [{ id: `${key}.0`, tool: "bash_command", kind: "other", input: null, directory }];
  return callsWrittenIn(textOf(step.message)).map(({ tool, args }, index) => ({
    id: `${key}.${index}`,
    ...describeCall(tool, args, directory),
  }));
}

/** Joins a step's results to the calls that are waiting: by id, or else in order to those of the latest reply. */
export function* answer(
  step: JsonObject,
  waiting: Map<string, StepCall>,
  latest: readonly StepCall[],
): Iterable<TranscriptEvent> {
  const results = resultsOf(step);
  for (const result of results) {
    const id = callIdOf(result, step);
    const calls = id === null ? latest.filter((call) => waiting.has(call.id)) : [waiting.get(id) ?? []].flat();
    // A step's own `extra` cannot say which of several results it is about.
    const extra = { ...(results.length === 1 ? asObject(step.extra) : {}), ...asObject(result.extra) };
    for (const [call, outcome] of outcomesOf(calls, textOf(result.content), extra)) {
      waiting.delete(call.id);
      if (outcome) yield { type: "result", call: call.id, ...outcome };
    }
  }
}

function callIdOf(result: JsonObject, step: JsonObject): string | null {
  return asString(result.source_call_id ?? asObject(result.extra).tool_call_id ?? asObject(step.extra).tool_call_id);
}

function outcomesOf(calls: readonly StepCall[], text: string, extra: JsonObject): [StepCall, CallResult | null][] {
  const [first] = calls;
  if (!first) return [];
  if (first.tool !== "bash_command" && first.tool !== "mark_task_complete")
    return [[first, decode(first, text, extra)]];

  // Terminus has one observation for a whole batch.
  const failure = { ...EMPTY_RESULT, output: text, flagged: true };
  if (TERMINUS_PARSE_ERROR.test(text)) return [[first, failure]];
  if (TERMINUS_TIMEOUT.test(text)) {
    const slow = calls.find(({ input }) => text.startsWith(`Previous command:\n${input}\n`)) ?? first;
    return calls.map((call) => [call, call === slow ? failure : null]);
  }
  if (!HEADING.test(text)) return [[first, decode(first, text, extra)]];
  const commands = calls.filter(({ kind }) => kind === "shell");
  const outputs = splitScreen(
    text,
    commands.map(({ input }) => input ?? ""),
  );
  return calls.map((call) => {
    const output = commands.includes(call) ? (outputs[commands.indexOf(call)] ?? null) : "";
    return [call, output === null ? null : { ...EMPTY_RESULT, output }];
  });
}

/** The schema has no field for failure, so each producer has its own in `extra`. */
function decode({ kind }: StepCall, text: string, extra: JsonObject): CallResult {
  const metadata = asObject(extra.tool_result_metadata ?? extra.tool_metadata ?? extra.metadata);
  const fields = { ...metadata, ...extra };
  const exitCode = asNumber(fields.exec_exit_code ?? fields.exit_code ?? fields.exitCode ?? fields.returncode);
  const flagged =
    [fields.isError, fields.is_error, fields.tool_result_is_error].includes(true) ||
    Boolean(asString(fields.error)) ||
    fields.status === "error";
  // Harbor pads Claude Code's result with a second copy and its metadata, but keeps the original too.
  const original = isObject(metadata.raw_tool_result) ? textOf(metadata.raw_tool_result.content) : text;
  return decodeResult(original, kind, { exitCode, flagged });
}

interface WrittenCall {
  readonly tool: string;
  readonly args: JsonObject;
}

/** The calls in the text of a reply, for agents that do not use the model's own tool calls. */
function callsWrittenIn(reply: string): WrittenCall[] {
  return (
    [terminusCalls, openHandsCalls, fencedCalls].map((find) => find(reply)).find((calls) => calls.length > 0) ?? []
  );
}

function terminusCalls(reply: string): WrittenCall[] {
  const json = parseObject(reply.slice(reply.indexOf("{"), reply.lastIndexOf("}") + 1));
  const tagged = [...reply.matchAll(/<keystrokes\b[^>]*>(.*?)<\/keystrokes>/gs)].map(([, keystrokes]) => ({
    keystrokes,
  }));
  const commands = asObjects(json?.commands).filter((command) => "keystrokes" in command);
  return (commands.length > 0 ? commands : tagged).map((args) => ({ tool: "bash_command", args }));
}

function openHandsCalls(reply: string): WrittenCall[] {
  // The closing tag is the model's stop word, so it may be missing.
  return [...reply.matchAll(/<function=([\w-]+)>(.*?)(?:<\/function>|$)/gs)].map(([, tool = "", body = ""]) => {
    const parameters = [...body.matchAll(/<parameter=(\w+)>(.*?)<\/parameter>/gs)];
    return { tool, args: Object.fromEntries(parameters.map(([, name, value = ""]) => [name, value.trim()])) };
  });
}

/** mini-swe-agent runs nothing from a reply that has several blocks. */
function fencedCalls(reply: string): WrittenCall[] {
  const [command, ...others] = commandsIn(reply);
  return command === undefined || others.length > 0 ? [] : [{ tool: "bash", args: { command } }];
}

const HEADING = /^(?:New Terminal Output|Current Terminal Screen):\n/m;
const CONFIRMATION = /\n+Are you sure you want to mark the task as complete\?.*$/s;
const SHELL_PROMPT = /^(?:\([^)\n]+\) )?[\w.-]+@[\w.-]+:[^\n#$]*[#$](?: |$)/m;
/** A longer command may be wrapped on the screen. */
const ECHO_LENGTH = 30;

/**
 * Terminus types a batch of commands and records one screen for them all. This gives each its share, or null if it
 * is not on the screen. There are no exit codes.
 */
export function splitScreen(observation: string, commands: readonly string[]): (string | null)[] {
  const screen = observation.split(HEADING).at(-1)?.replace(CONFIRMATION, "") ?? "";
  const [top = "", ...exchanges] = screen.split(SHELL_PROMPT);
  const outputs = commands.map((command): string | null => {
    const lines = command.split("\n");
    const echo = lines[0]?.slice(0, ECHO_LENGTH) ?? "";
    const index = exchanges.findIndex((exchange) => exchange.startsWith(echo));
    const exchange = exchanges.splice(0, index + 1).at(-1);
    return exchange?.split("\n").slice(lines.length).join("\n") ?? null;
  });
  // Text above the first prompt is the end of the command that has just scrolled away.
  const firstShown = outputs.findIndex((output) => output !== null);
  const scrolled = (firstShown < 0 ? outputs.length : firstShown) - 1;
  return scrolled < 0 ? outputs : outputs.with(scrolled, top);
}
