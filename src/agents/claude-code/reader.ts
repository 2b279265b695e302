import type { CallRequest, ToolKind } from "../../model/call.js";
import { wordSet } from "../../model/collections.js";
import type { Thread, TranscriptEvent } from "../../model/events.js";
import {
  asNumber,
  asObject,
  asObjects,
  asString,
  asTexts,
  asTime,
  type Fetch,
  type JsonObject,
  type Outline,
  whole,
} from "../../model/json.js";
import { shellNamed } from "../../model/shells.js";
import type { TranscriptReader } from "../agent.js";
import { excuseIn } from "./errors.js";
import { endOfTask, resultOfError, resultOfTimeout } from "./results.js";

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
    attachment: { snapshot: whole("shell") },
    toolUseResult: whole("timedOutAfterMs backgroundTaskId"),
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
}

const MAX_BACKGROUND_TASKS = 50;

/**
 * Reads little but `user` and `assistant` records. That leaves out `progress`, where some versions mirror a subagent's
 * messages into its parent, and the bookkeeping that repeats conversation text.
 */
export class ClaudeCodeReader implements TranscriptReader {
  readonly state: State;
  private thread: Thread | null = null;

  constructor(saved: unknown) {
    this.state = (saved as State | null) ?? { promptId: null, warmingUp: false, background: [] };
  }

  read(record: JsonObject, fetch: Fetch): TranscriptEvent[] {
    if (record.type === "queue-operation") return this.readNotifications(() => asTexts(fetch(record.content)));
    if (record.type === "attachment") return readAttachment(asObject(record.attachment));
    if (record.type !== "user" && record.type !== "assistant") {
      const recordType = asString(record.type) ?? "(no type)";
      return BOOKKEEPING.has(recordType) ? [] : [{ type: "unknown", recordType }];
    }
    // A fork's copy of a reply names the session that it was first given in.
    const session = asString(record.requestSessionId) ?? asString(record.sessionId);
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
    this.thread = { session, subagent, directory, branch };
    return [{ type: "thread", thread: this.thread }, ...events];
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

  private readResult(block: JsonObject, record: JsonObject, fetch: Fetch): TranscriptEvent | [] {
    const call = asString(block.tool_use_id);
    if (call === null) return [];
    const textOf = (): string => asTexts(fetch(block.content)).join("\n");
    if (block.is_error === true) return { type: "result", call, ...resultOfError(textOf(), asString(record.version)) };
    const details = asObject(record.toolUseResult);
    const limit = asNumber(details.timedOutAfterMs);
    if (limit !== null) return { type: "result", call, ...resultOfTimeout(limit, textOf()) };
    const task = asString(details.backgroundTaskId);
    if (task === null) return { type: "result", call, output: textOf, exitCode: 0, flagged: false, excuse: null };
    this.state.background = [...this.state.background.slice(1 - MAX_BACKGROUND_TASKS), [task, call]];
    return [];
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

/** The `environment` attachment names the user's login shell. Where that is neither of these, the client picks one. */
function readAttachment({ snapshot }: JsonObject): TranscriptEvent[] {
  const shell = shellNamed(asString(asObject(snapshot).shell));
  return shell === "bash" || shell === "zsh" ? [{ type: "shell", shell }] : [];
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
  const { command, file_path, notebook_path, pattern, skill, url } = parameters;
  const input = asString(command ?? file_path ?? notebook_path ?? pattern ?? skill ?? url);
  return { tool, kind: TOOL_KINDS.get(tool) ?? "other", input };
}
