import type { CallRequest, CallResult } from "../../core/model/call.js";
import type { TranscriptEvent } from "../../core/model/events.js";
import { asNumber, asObject, asObjects, asString, asTexts, isObject, type JsonObject } from "../../core/model/json.js";
import { TERMINUS_PARSE_ERROR, TERMINUS_TIMEOUT } from "./errors.js";
import { isScreen, splitScreen } from "./terminal.js";
import { describeCall } from "./tool-request.js";
import { decodeResult } from "./tool-result.js";
import { callsWrittenIn } from "./written-calls.js";

export interface StepCall extends CallRequest {
  readonly id: string;
}

const NO_OUTPUT: CallResult = { output: "", exitCode: null, flagged: false, excuse: null };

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
  const failure = { ...NO_OUTPUT, output: text, flagged: true };
  if (TERMINUS_PARSE_ERROR.test(text)) return [[first, failure]];
  if (TERMINUS_TIMEOUT.test(text)) {
    const slow = calls.find(({ input }) => text.startsWith(`Previous command:\n${input}\n`)) ?? first;
    return calls.map((call) => [call, call === slow ? failure : null]);
  }
  if (!isScreen(text)) return [[first, decode(first, text, extra)]];
  const commands = calls.filter(({ kind }) => kind === "shell");
  const outputs = splitScreen(
    text,
    commands.map(({ input }) => input ?? ""),
  );
  return calls.map((call) => {
    const output = commands.includes(call) ? (outputs[commands.indexOf(call)] ?? null) : "";
    return [call, output === null ? null : { ...NO_OUTPUT, output }];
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
