import type { Excuse } from "../../core/model/call.js";
import type { TranscriptEvent } from "../../core/model/events.js";
import { contentId } from "../../core/model/hash.js";
import { asNumber, asObject, asObjects, asString, asTexts, type JsonObject } from "../../core/model/json.js";
import { EMPTY_RESULT } from "../shared/transcripts/format.js";
import { commandsIn, decodeObservation, isPlaceholder, isTimeout, taskIn } from "./messages.js";

const SUBMISSION = /COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT/;
const DECLINED = /^Commands? not executed\./;
const INTERRUPTED = /^Interrupted by user: (?:Temporary interruption caught\.$)?/;
const NEW_TASK = /^The user added a new task: /;
/** Version 1 records a command that the user typed as if the model had given it. */
const TYPED_BY_USER = /^\n```bash\n.*\n```$/s;

export function recognises(record: JsonObject): boolean {
  return asString(record.trajectory_format)?.startsWith("mini-swe-agent") ?? false;
}

/** A record is a whole run, so nothing is kept from one to the next. */
export function readTrajectory(record: JsonObject): Iterable<TranscriptEvent> {
  if (!recognises(record)) return [{ type: "unknown", recordType: "(no trajectory)" }];
  return new TrajectoryReader(asObjects(record.messages), asObject(record.info)).events();
}

interface Action {
  readonly id: string;
  /** Null for a reply from which the client could take no command. That counts as a call, and it fails. */
  readonly command: string | null;
}

class TrajectoryReader {
  private readonly session: string;
  private readonly agent: JsonObject;
  private readonly environment: JsonObject;
  private readonly directory: string | null;
  private readonly model: string | null;
  private now: number | null;
  private waiting: Action[] = [];

  constructor(
    private readonly messages: readonly JsonObject[],
    private readonly info: JsonObject,
  ) {
    const config = asObject(info.config);
    this.session = sessionOf(messages);
    this.agent = asObject(config.agent);
    this.environment = asObject(config.environment);
    this.directory = asString(this.environment.cwd) || null;
    this.model = asString(asObject(config.model).model_name);
    this.now = messages.map(timeOf).find((time) => time !== null) ?? null;
  }

  *events(): Iterable<TranscriptEvent> {
    const { session, directory, messages } = this;
    yield { type: "thread", thread: { session, subagent: null, directory, branch: null }, at: this.now };
    const task = messages.find(({ role }) => role === "user");
    for (const [index, message] of messages.entries()) {
      const key = `${session}#${index}`;
      this.now = timeOf(message) ?? this.now;
      const events: Iterable<TranscriptEvent> =
        message === task
          ? [{ type: "prompt", key, text: taskIn(textOf(message), asString(this.agent.instance_template)) }]
          : this.readMessage(message, key);
      for (const event of events) yield { at: this.now, ...event };
    }
  }

  private *readMessage(message: JsonObject, key: string): Iterable<TranscriptEvent> {
    const role = roleOf(message);
    if (isReply(message)) yield* this.readReply(message, key);
    else if (this.isSubmission(message)) yield* this.submit();
    else if (role === "user" || role === "tool") yield* this.readFeedback(message, key);
    else if (role !== "system" && role !== "exit") yield { type: "unknown", recordType: role };
  }

  private *readReply(message: JsonObject, reply: string): Iterable<TranscriptEvent> {
    this.waiting = [];
    if (message.extra === undefined && TYPED_BY_USER.test(textOf(message))) return;
    const response = responseOf(message);
    const usage = asObject(response.usage);
    const cachedTokens =
      asNumber(asObject(usage.prompt_tokens_details ?? usage.input_tokens_details).cached_tokens) ?? 0;
    const inputTokens = (asNumber(usage.prompt_tokens ?? usage.input_tokens) ?? 0) - cachedTokens;
    const outputTokens = asNumber(usage.completion_tokens ?? usage.output_tokens) ?? 0;
    const model = asString(response.model) ?? this.model;
    yield { type: "reply", id: reply, model, inputTokens, cachedTokens, outputTokens };

    this.waiting = this.actionsOf(message, reply);
    for (const { id, command: input } of this.waiting) {
      const kind = input === null ? "other" : "shell";
      yield { type: "call", id, scope: reply, reply, tool: "bash", kind, input, directory: this.directory };
    }
    if (isFormatError(message)) yield* this.readFeedback(message, reply);
  }

  private actionsOf(message: JsonObject, reply: string): Action[] {
    const { actions } = asObject(message.extra);
    if (Array.isArray(actions))
      return asObjects(actions).map(({ tool_call_id, command }, index) => ({
        id: asString(tool_call_id) ?? `${reply}.${index}`,
        command: asString(command),
      }));
    const [command = null, ...others] = commandsIn(textOf(message), asString(this.agent.action_regex));
    return [{ id: reply, command: others.length > 0 || isFormatError(message) ? null : command }];
  }

  private *readFeedback(message: JsonObject, key: string): Iterable<TranscriptEvent> {
    const text = textOf(message);
    if (DECLINED.test(text)) {
      yield* this.excuse("declined");
    } else if (NEW_TASK.test(text)) {
      yield* this.submit();
      yield { type: "prompt", key, text: text.replace(NEW_TASK, "") };
    } else if (INTERRUPTED.test(text)) {
      yield* this.excuse("interrupted");
      yield { type: "interrupt" };
      const comment = text.replace(INTERRUPTED, "");
      if (comment) yield { type: "prompt", key, text: comment };
    } else if (asObject(message.extra).interrupt_type === "UserInterruption") {
      // The agent had submitted its work when the user took over.
      yield* this.submit();
    } else {
      yield* this.readObservation(message, text);
    }
  }

  private *readObservation(message: JsonObject, text: string): Iterable<TranscriptEvent> {
    const id = asString(message.tool_call_id ?? message.call_id);
    const action = this.waiting.find((each) => id === null || each.id === id);
    if (!action) return;
    const result = decodeObservation(text, asObject(message.extra)) ?? {
      ...EMPTY_RESULT,
      output: text,
      flagged: action.command === null,
    };
    if (isPlaceholder(result)) return;
    this.waiting = this.waiting.filter((each) => each !== action);
    // Early versions date only the replies, but a command that timed out is known to have run for the whole limit.
    const limit = timeOf(message) === null && isTimeout(result) ? (asNumber(this.environment.timeout) ?? 0) : 0;
    yield { type: "result", call: action.id, ...result, at: this.now && this.now + limit * 1000 };
  }

  /** Version 1 marks the submission only by making it the last message. */
  private isSubmission(message: JsonObject): boolean {
    const ending = message === this.messages.at(-1) ? this.info.exit_status : null;
    return (asObject(message.extra).exit_status ?? ending) === "Submitted";
  }

  /** What the submitting command printed is a patch, in which an error message is only quoted. */
  private *submit(): Iterable<TranscriptEvent> {
    const marked = this.waiting.findIndex(({ command }) => SUBMISSION.test(command ?? ""));
    const submitter = this.waiting.splice(0, Math.max(marked, 0) + 1).at(-1);
    if (submitter) yield { type: "result", call: submitter.id, ...EMPTY_RESULT };
    yield* this.excuse("cancelled");
  }

  private *excuse(excuse: Excuse): Iterable<TranscriptEvent> {
    for (const { id } of this.waiting.splice(0)) yield { type: "result", call: id, ...EMPTY_RESULT, excuse };
  }
}

/**
 * A run has no id, and its task is the same in every attempt. Its first reply tells it apart, and stays as the file
 * grows. Versions that keep neither the id nor the time of a reply save a run only once, so all of it can be used.
 */
function sessionOf(messages: readonly JsonObject[]): string {
  const first = messages.find(isReply) ?? {};
  const [id, time] = [asString(responseOf(first).id), timeOf(first)];
  const opening = id === null && time === null ? messages : messages.slice(0, messages.indexOf(first) + 1);
  return contentId("run", [id, time, opening.map(textOf)], 16);
}

/** With the Responses API, a reply is the response itself and a result is an item with no role. */
function roleOf({ role, object, type }: JsonObject): string {
  if (object === "response") return "assistant";
  return type === "function_call_output" ? "tool" : (asString(role ?? type) ?? "(no role)");
}

function isReply(message: JsonObject): boolean {
  return roleOf(message) === "assistant" || isFormatError(message);
}

/** Version 2 drops a reply that it cannot use, and keeps only its error message. */
function isFormatError(message: JsonObject): boolean {
  return asObject(message.extra).interrupt_type === "FormatError";
}

function responseOf(message: JsonObject): JsonObject {
  return message.object === "response" ? message : asObject(asObject(message.extra).response);
}

function textOf(message: JsonObject): string {
  return asTexts(message.content ?? message.output).join("\n");
}

function timeOf(message: JsonObject): number | null {
  const { created, created_at } = responseOf(message);
  const seconds = asNumber(asObject(message.extra).timestamp ?? message.timestamp ?? created ?? created_at);
  return seconds ? seconds * 1000 : null;
}
