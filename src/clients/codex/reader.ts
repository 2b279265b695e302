import type { Thread, TranscriptEvent } from "../../core/model/events.js";
import { contentId } from "../../core/model/hash.js";
import { asNumber, asObject, asString, asTexts, asTime, type JsonObject } from "../../core/model/json.js";
import { shellNamed } from "../../core/model/shells.js";
import { safeName } from "../../core/redact/excerpt.js";
import { NO_USAGE, type TranscriptReader, type Usage } from "../shared/transcripts/format.js";
import { type OpenCall, OpenCalls } from "./calls.js";
import { BOOKKEEPING, continueForkCopy, entryOf, type ForkCopy, startForkCopy } from "./records.js";
import { decodeRequest } from "./request.js";

/** User-role text that Codex wrote itself. */
const INJECTED = /^\s*<(?:environment_context|user_instructions)>/;
const STATED_DIRECTORY = /<cwd>(.+)<\/cwd>|^Current working directory: (.+)$/m;
const STATED_SHELL = /^\s*<environment_context>.*?<shell>([^<]+)</s;

interface State {
  /** Its directory and branch are redacted. */
  thread: Thread | null;
  threadId: string;
  model: string | null;
  /** Set while the records are a fork's copy of its parent's. Stored cursors hold it under this name. */
  replay: ForkCopy | null;
  /** Every command's end has a record of its own, even in a script. */
  recordsCommands: boolean;
  /** Numbers the replies, which have no ids of their own. */
  replies: number;
  /** A tool has answered since the last call, so the next call belongs to a new reply. */
  answered: boolean;
  totalTokens: number;
  /** A hash of the last prompt, until the model answers: some versions write each prompt in two forms. */
  lastPrompt: string | null;
  readonly open: OpenCall[];
}

export class CodexReader implements TranscriptReader {
  readonly state: State;
  private readonly calls: OpenCalls;

  constructor(saved: unknown) {
    this.state = {
      thread: null,
      threadId: "",
      model: null,
      replay: null,
      recordsCommands: false,
      replies: 0,
      answered: false,
      totalTokens: 0,
      lastPrompt: null,
      open: [],
      ...(saved as State | null),
    };
    this.calls = new OpenCalls(this.state.open);
  }

  /** Copied history is counted in the parent's rollout. Here it only sets the model and the running totals. */
  *read(record: JsonObject): Iterable<TranscriptEvent> {
    const { state } = this;
    if (state.replay) {
      state.replay = continueForkCopy(state.replay, record);
      state.open.length = 0;
      state.lastPrompt = null;
    }
    for (const event of this.eventsIn(record)) {
      if (!state.replay || ["thread", "shell", "unknown"].includes(event.type)) yield event;
    }
  }

  private *eventsIn(record: JsonObject): Iterable<TranscriptEvent> {
    const { kind, body } = entryOf(record);
    switch (kind) {
      case "session_meta":
        return yield* this.readMeta(body, asTime(record.timestamp));
      case "turn_context":
        this.state.model = safeName(asString(body.model)) ?? this.state.model;
        // A fork starts in its own directory, wherever its parent was.
        return yield* this.moveTo(this.state.replay ? null : asString(body.cwd));
      case "event_msg/user_message":
        return yield* this.readPrompt(asString(body.message) ?? "", asTime(record.timestamp));
      case "item/UserMessage":
        return yield* this.readPrompt(asTexts(body.content).join("\n"), asTime(record.timestamp));
      case "response_item/message":
        return yield* statedShell(body);
      case "bare_message":
        return yield* this.readBareMessage(body);
      case "response_item/function_call":
      case "response_item/custom_tool_call":
        return yield* this.readCall(asString(body.name), body);
      case "response_item/local_shell_call":
        return yield* this.readCall("local_shell", body);
      case "response_item/function_call_output":
      case "response_item/custom_tool_call_output":
        this.state.answered = true;
        return yield* this.calls.answer(body);
      case "event_msg/exec_command_end":
      case "item/CommandExecution":
        return yield* this.calls.finishCommand(body, this.replyId());
      case "event_msg/mcp_tool_call_end":
      case "item/McpToolCall":
        return this.calls.flagIfFailed(body);
      case "event_msg/token_count":
        return yield* this.readTokens(asObject(body.info));
      case "event_msg/turn_aborted":
        return yield { type: "interrupt" };
      default:
        if (!BOOKKEEPING.has(kind)) yield { type: "unknown", recordType: kind };
    }
  }

  private *readMeta(meta: JsonObject, at: number | null): Iterable<TranscriptEvent> {
    const { state } = this;
    const id = asString(meta.id);
    if (id === null) return;
    // A thread's own is written again when a setting changes. Another thread's, at the start, opens a copy.
    if (state.thread) {
      if (id !== state.threadId && state.replies === 0) state.replay ??= startForkCopy(state.threadId, at);
      return;
    }
    const spawn = asObject(asObject(asObject(meta.source).subagent).thread_spawn);
    const parent = asString(meta.parent_thread_id ?? spawn.parent_thread_id);
    const root = meta.session_id === id ? null : asString(meta.session_id);
    state.threadId = id;
    state.recordsCommands = meta.history_mode === "paginated";
    if (meta.forked_from_id && !meta.history_base) state.replay = startForkCopy(id, at);
    state.thread = {
      session: parent === null ? id : (root ?? parent),
      subagent: parent === null ? null : id,
      directory: safeName(asString(meta.cwd)),
      branch: safeName(asString(asObject(meta.git).branch)),
    };
    yield { type: "thread", thread: state.thread };
  }

  private *moveTo(directory: string | null): Iterable<TranscriptEvent> {
    const { state } = this;
    if (!state.thread || directory === null) return;
    state.thread = { ...state.thread, directory: safeName(directory) };
    yield { type: "thread", thread: state.thread };
  }

  /** `moment` tells this prompt from the same words elsewhere in the thread. */
  private *readPrompt(text: string, moment: number | null): Iterable<TranscriptEvent> {
    const hash = contentId("prompt", text);
    if (hash === this.state.lastPrompt) return;
    this.state.lastPrompt = hash;
    yield { type: "prompt", key: `${this.state.threadId} ${moment} ${hash}`, text };
  }

  /** With no envelopes there are no events, so messages are the only record of the prompts and of the directory. */
  private *readBareMessage(message: JsonObject): Iterable<TranscriptEvent> {
    const text = asTexts(message.content).join("\n");
    if (message.role === "assistant") {
      yield* this.reply(NO_USAGE);
    } else if (INJECTED.test(text)) {
      const stated = text.includes("<environment_context>") ? STATED_DIRECTORY.exec(text) : null;
      yield* this.moveTo(stated?.[1] ?? stated?.[2] ?? null);
    } else if (message.role === "user") {
      this.endReply();
      yield* this.readPrompt(text, this.state.replies);
    }
  }

  private *readCall(tool: string | null, payload: JsonObject): Iterable<TranscriptEvent> {
    const id = asString(payload.call_id);
    if (id === null || tool === null) return;
    const { state } = this;
    const decoded = decodeRequest(tool, payload, state.thread?.directory ?? null);
    state.lastPrompt = null;
    if (state.answered) this.endReply();
    yield* this.calls.start(id, this.replyId(), state.recordsCommands ? { ...decoded, steps: [] } : decoded);
  }

  /** Totals are cumulative, include a fork's parent, and are often repeated unchanged. */
  private *readTokens(info: JsonObject): Iterable<TranscriptEvent> {
    const total = asNumber(asObject(info.total_token_usage).total_tokens);
    if (total === null || total === this.state.totalTokens) return;
    this.state.totalTokens = total;
    const last = asObject(info.last_token_usage);
    const cachedTokens = asNumber(last.cached_input_tokens) ?? 0;
    const inputTokens = (asNumber(last.input_tokens) ?? 0) - cachedTokens;
    yield* this.reply({ inputTokens, cachedTokens, outputTokens: asNumber(last.output_tokens) ?? 0 });
  }

  private *reply(usage: Usage): Iterable<TranscriptEvent> {
    yield { type: "reply", id: this.replyId(), model: this.state.model, ...usage };
    this.state.lastPrompt = null;
    this.endReply();
  }

  private endReply(): void {
    this.state.replies++;
    this.state.answered = false;
  }

  private replyId(): string {
    return `${this.state.threadId}#${this.state.replies}`;
  }
}

function* statedShell({ role, content }: JsonObject): Iterable<TranscriptEvent> {
  if (role !== "user") return;
  for (const text of asTexts(content)) {
    const shell = shellNamed(STATED_SHELL.exec(text)?.[1] ?? null);
    if (shell) yield { type: "shell", shell };
  }
}
