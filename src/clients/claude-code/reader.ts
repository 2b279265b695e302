import type { CallRequest, ToolKind } from "../../core/model/call.js";
import { wordSet } from "../../core/model/collections.js";
import type { LazyResult, Thread, TranscriptEvent } from "../../core/model/events.js";
import {
  asNumber,
  asObject,
  asObjects,
  asString,
  asTexts,
  asTime,
  type Fetch,
  isObject,
  type JsonObject,
  type Outline,
  parseObject,
  whole,
} from "../../core/model/json.js";
import { shellNamed } from "../../core/model/shells.js";
import type { TranscriptReader } from "../shared/transcripts/format.js";
import { excuseIn } from "./errors.js";
import { endOfTask, resultOfError, resultOfSuccess, resultOfTimeout, withRefusal } from "./results.js";

const TOOL_KINDS = new Map<string, ToolKind>([
  ["Bash", "shell"],
  ["Read", "read"],
  ["Edit", "edit"],
  ["MultiEdit", "edit"],
  ["Write", "edit"],
  ["NotebookEdit", "edit"],
  ["Grep", "search"],
  ["Glob", "search"],
  ["AskUserQuestion", "ask"],
  ["ExitPlanMode", "ask"],
]);

const BOOKKEEPING = wordSet(`progress system summary file-history-snapshot file-history-delta last-prompt
  permission-mode mode ai-title custom-title tag agent-name bridge-session pr-link api-request
  api-request-route api-request-blob api-request-shape atis-latch tools-used cost-state call-started`);

/** User-role text that no person typed as a request. */
const NOT_A_PROMPT =
  /^\s*<(?:local-command-\w+|bash-(?:input|stdout|stderr)|task-notification|ide_\w+|system-reminder)>/;

export function isTyped(text: string): boolean {
  return !NOT_A_PROMPT.test(text);
}

export function recognises(record: JsonObject): boolean {
  // A session in which nothing was said holds only bookkeeping, but it is still Claude Code's.
  const isBookkeeping = record.type === "file-history-snapshot" || typeof record.leafUuid === "string";
  return isBookkeeping || (typeof record.sessionId === "string" && typeof record.type === "string");
}

export const OUTLINE: Outline = {
  ignored: { field: "type", values: BOOKKEEPING },
  fields: {
    ...whole(
      "timestamp version sessionId requestSessionId uuid promptId cwd gitBranch isSidechain agentId isMeta isCompactSummary",
    ),
    content: "deferred",
    attachment: { ...whole("hookEvent toolUseID"), stdout: "deferred", snapshot: whole("shell") },
    toolUseResult: whole("timedOutAfterMs backgroundTaskId exitMeaning returnCodeInterpretation"),
    forkedFrom: whole("sessionId"),
    toolDenialKind: "whole",
    permissionDecision: whole("decision source"),
    executedInput: whole("sources"),
    message: {
      ...whole("id model"),
      usage: whole("input_tokens cache_creation_input_tokens cache_read_input_tokens output_tokens"),
      content: {
        ...whole("type id name tool_use_id is_error"),
        text: "deferred",
        content: "deferred",
        input: whole("command file_path notebook_path pattern skill url"),
      },
    },
  },
};

interface State {
  promptId: string | null;
  /** Some versions start subagents only to warm the cache. That is no episode unless it goes on to make a call. */
  warmingUp: boolean;
  /** The commands that are running in the background. */
  background: [task: string, call: string][];
  /** The latest calls for which a hook's reply gave another input. */
  rewritten: string[];
}

const MAX_BACKGROUND_TASKS = 50;
const MAX_REWRITTEN = 50;

/**
 * Reads little but `user` and `assistant` records. That leaves out `progress`, where some versions mirror a subagent's
 * messages into its parent, and the bookkeeping that repeats conversation text.
 */
export class ClaudeCodeReader implements TranscriptReader {
  readonly state: State;
  private thread: Thread | null = null;

  constructor(saved: unknown) {
    this.state = (saved as State | null) ?? { promptId: null, warmingUp: false, background: [], rewritten: [] };
  }

  read(record: JsonObject, fetch: Fetch): TranscriptEvent[] {
    if (record.type === "queue-operation") return this.readNotifications(() => asTexts(fetch(record.content)));
    if (record.type === "attachment") return this.readAttachment(asObject(record.attachment), fetch);
    if (record.type !== "user" && record.type !== "assistant") {
      const recordType = asString(record.type) ?? "(no type)";
      return BOOKKEEPING.has(recordType) ? [] : [{ type: "unknown", recordType }];
    }
    // A fork's copy of a reply names the session that it was first given in. Earlier versions name the fork's parent.
    const origin = asString(record.requestSessionId) ?? asString(asObject(record.forkedFrom).sessionId);
    const session = origin ?? asString(record.sessionId);
    const subagent = record.isSidechain === true ? (asString(record.agentId) ?? "sidechain") : null;
    // The summariser that compacts a conversation does no task.
    if (session === null || subagent?.startsWith("acompact")) return [];

    const directory = asString(record.cwd);
    const branch = asString(record.gitBranch) || null;
    const message = asObject(record.message);
    const events =
      record.type === "user"
        ? this.readUser(record, message, fetch)
        : readAssistant(message, directory, !this.state.warmingUp);
    const known = this.thread;
    if (
      known?.session === session &&
      known.subagent === subagent &&
      known.directory === directory &&
      known.branch === branch
    )
      return events;
    this.thread = { session, subagent, directory, branch, heldSince: session === record.sessionId ? null : 0 };
    return [{ type: "thread", thread: this.thread }, ...events];
  }

  private readAttachment({ snapshot, hookEvent, toolUseID, stdout }: JsonObject, fetch: Fetch): TranscriptEvent[] {
    // This is the user's login shell. Where that is neither of the two, the client picks one.
    const shell = shellNamed(asString(asObject(snapshot).shell));
    if (shell === "bash" || shell === "zsh") return [{ type: "shell", shell }];
    const call = asString(toolUseID);
    if (hookEvent !== "PreToolUse" || call === null) return [];
    const reply = parseObject(asString(fetch(stdout)) ?? "");
    const input = inputOf(asObject(asObject(reply?.hookSpecificOutput).updatedInput));
    if (input === null) return [];
    this.state.rewritten = [...this.state.rewritten.slice(1 - MAX_REWRITTEN), call];
    return [{ type: "rewrite", call, request: { input } }];
  }

  private readUser(record: JsonObject, message: JsonObject, fetch: Fetch): TranscriptEvent[] {
    const blocks = asObjects(message.content);
    const results = blocks.filter((block) => block.type === "tool_result");
    if (results.length > 0) return results.flatMap((block) => this.readResult(block, record, fetch));
    if (record.isMeta === true || record.isCompactSummary === true) return [];

    const texts = asTexts(blocks.length > 0 ? blocks.map(({ text }) => ({ text: fetch(text) })) : message.content);
    const typed = texts.filter(isTyped);
    if (texts.length > 0 && typed.length === 0) return this.readNotifications(() => texts);
    const text = typed.join("\n");
    if (excuseIn(text) === "interrupted") return [{ type: "interrupt" }];
    // Where there is a `promptId`, it ties together the several records that one prompt can become.
    const promptId = asString(record.promptId);
    if (promptId !== null && promptId === this.state.promptId) return [];
    this.state.promptId = promptId;
    this.state.warmingUp = record.isSidechain === true && text === "Warmup";
    const key = `${asString(record.uuid) ?? asString(record.sessionId)} ${asTime(record.timestamp)}`;
    return [{ type: "prompt", key, text }];
  }

  private readResult(block: JsonObject, record: JsonObject, fetch: Fetch): TranscriptEvent[] {
    const call = asString(block.tool_use_id);
    if (call === null) return [];
    const ranAnother = isObject(record.executedInput) && !this.state.rewritten.includes(call);
    const events: TranscriptEvent[] = ranAnother ? [{ type: "rewrite", call, request: null }] : [];
    const result = this.resultOf(call, block, record, fetch);
    return result ? [...events, { type: "result", call, ...result }] : events;
  }

  /** Null for a command that goes on in the background. */
  private resultOf(call: string, block: JsonObject, record: JsonObject, fetch: Fetch): LazyResult | null {
    const textOf = (): string => asTexts(fetch(block.content)).join("\n");
    if (block.is_error === true) return withRefusal(resultOfError(textOf(), asString(record.version)), record);
    const details = asObject(record.toolUseResult);
    const limit = asNumber(details.timedOutAfterMs);
    if (limit !== null) return resultOfTimeout(limit, textOf());
    const task = asString(details.backgroundTaskId);
    if (task === null) return resultOfSuccess(record, textOf);
    this.state.background = [...this.state.background.slice(1 - MAX_BACKGROUND_TASKS), [task, call]];
    return null;
  }

  /** A background command has no result until one of these says how it ended. */
  private readNotifications(textsOf: () => string[]): TranscriptEvent[] {
    if (this.state.background.length === 0) return [];
    return textsOf().flatMap((text) => {
      const ended = endOfTask(text);
      const call = this.state.background.find(([task]) => task === ended?.task)?.[1];
      if (!ended || call === undefined) return [];
      this.state.background = this.state.background.filter(([task]) => task !== ended.task);
      return { type: "result", call, ...ended.result };
    });
  }
}

function readAssistant(message: JsonObject, directory: string | null, withUsage: boolean): TranscriptEvent[] {
  // The client writes these itself, for an API error or an empty turn.
  if (message.model === "<synthetic>") return [];
  const events: TranscriptEvent[] = [];
  const reply = asString(message.id);
  const usage = asObject(message.usage);
  if (reply !== null && withUsage) {
    events.push({
      type: "reply",
      id: reply,
      model: asString(message.model),
      inputTokens: (asNumber(usage.input_tokens) ?? 0) + (asNumber(usage.cache_creation_input_tokens) ?? 0),
      cachedTokens: asNumber(usage.cache_read_input_tokens) ?? 0,
      outputTokens: asNumber(usage.output_tokens) ?? 0,
    });
  }
  for (const block of asObjects(message.content)) {
    const id = asString(block.id);
    const tool = asString(block.name);
    if (block.type !== "tool_use" || id === null || tool === null) continue;
    events.push({ type: "call", id, reply, ...requestOf(tool, asObject(block.input)), directory });
  }
  return events;
}

export function requestOf(tool: string, parameters: JsonObject): Omit<CallRequest, "directory"> {
  return { tool, kind: TOOL_KINDS.get(tool) ?? "other", input: inputOf(parameters) };
}

function inputOf({ command, file_path, notebook_path, pattern, skill, url }: JsonObject): string | null {
  return asString(command ?? file_path ?? notebook_path ?? pattern ?? skill ?? url);
}
