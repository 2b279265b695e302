import type { CallResult, Excuse, ToolKind } from "../../core/model/call.js";
import { wordSet } from "../../core/model/collections.js";
import type { RecordedRequest, TranscriptEvent } from "../../core/model/events.js";
import { contentId } from "../../core/model/hash.js";
import { asNumber, asObject, asObjects, asString, asTexts, asTime, type JsonObject } from "../../core/model/json.js";
import { shellNamed } from "../../core/model/shells.js";
import { safeName } from "../../core/redact/excerpt.js";
import type { TranscriptReader } from "../shared/transcripts/format.js";
import { excuseIn } from "./errors.js";

const BOOKKEEPING = wordSet(`model_change thinking_level_change compaction branch_summary custom custom_message label
  session_info context_edit usage`);
/** A `bashExecution` is a command that the user ran with `!`. */
const OTHER_ROLES = wordSet("bashExecution system custom hookMessage branchSummary compactionSummary");
/** The calls of a reply that stopped for one of these reasons were never run, and get no result. */
const CUT_SHORT = new Map<unknown, Excuse>([
  ["aborted", "interrupted"],
  ["error", "cancelled"],
]);

interface State {
  /** Redacted. Only the header names it. */
  directory: string | null;
  /** A file that began in version 1 has no entry ids, or ones that were made up when pi migrated it. */
  hasLastingIds: boolean;
  reply: string | null;
}

export function recognises({ type, id, cwd }: JsonObject): boolean {
  return type === "session" && typeof id === "string" && typeof cwd === "string";
}

/**
 * Reads every branch of a session's tree, in the order written. A fork copies entries into a file with a new header,
 * so no id here comes from the session's.
 */
export class PiReader implements TranscriptReader {
  readonly state: State;

  constructor(saved: unknown) {
    this.state = { directory: null, hasLastingIds: false, reply: null, ...(saved as State | null) };
  }

  *read(record: JsonObject): Iterable<TranscriptEvent> {
    const type = asString(record.type) ?? "(no type)";
    if (type === "session") yield this.readHeader(record);
    else if (type === "message") yield* this.readMessage(record);
    else if (!BOOKKEEPING.has(type)) yield { type: "unknown", recordType: type };
  }

  private readHeader(header: JsonObject): TranscriptEvent {
    const directory = safeName(asString(header.cwd));
    this.state.directory = directory;
    // Migration raises the version, but leaves the fields that only the first header had.
    this.state.hasLastingIds = header.version !== undefined && header.thinkingLevel === undefined;
    const [session, heldSince] = [asString(header.id), asTime(header.timestamp)];
    return { type: "thread", thread: { session, subagent: null, directory, branch: null, heldSince } };
  }

  private *readMessage(entry: JsonObject): Iterable<TranscriptEvent> {
    const message = asObject(entry.message);
    const role = asString(message.role) ?? "(no role)";
    if (role === "user") {
      const text = asTexts(message.content).join("\n");
      const id = this.state.hasLastingIds ? asString(entry.id) : null;
      yield { type: "prompt", key: contentId("prompt", [id, message.timestamp, text], 16), text };
    } else if (role === "assistant") yield* this.readReply(message);
    else if (role === "toolResult") yield* this.readResult(message);
    else if (!OTHER_ROLES.has(role)) yield { type: "unknown", recordType: `message/${role}` };
  }

  private *readReply(message: JsonObject): Iterable<TranscriptEvent> {
    const blocks = asObjects(message.content);
    const calls = blocks.filter((block) => block.type === "toolCall");
    const count = (name: string): number => asNumber(asObject(message.usage)[name]) ?? 0;
    const usage = {
      inputTokens: count("input") + count("cacheWrite"),
      cachedTokens: count("cacheRead"),
      outputTokens: count("output"),
    };
    const excuse = CUT_SHORT.get(message.stopReason);
    // Otherwise the request failed, or was stopped before the model began.
    if (blocks.length > 0 || usage.outputTokens > 0) {
      const reply = contentId("reply", [message.timestamp, message.responseId, calls[0]?.id, usage], 16);
      this.state.reply = reply;
      yield { type: "reply", id: reply, model: asString(message.model), ...usage };
      for (const call of calls) {
        const id = asString(call.id);
        if (id === null) continue;
        yield this.callOf(id, call);
        if (excuse) yield { type: "result", call: id, output: "", exitCode: null, flagged: false, excuse };
      }
    }
    if (excuse === "interrupted") yield { type: "interrupt" };
  }

  private *readResult(message: JsonObject): Iterable<TranscriptEvent> {
    const call = asString(message.toolCallId);
    if (call === null) return;
    // A tool that calls other tools, as a script does, lists them with their errors but not their output.
    for (const [index, nested] of asObjects(asObject(message.nestedCalls).calls).entries()) {
      const id = `${call}/${index}`;
      yield this.callOf(id, nested);
      if (nested.status === "unfinished") continue;
      const result = decodeResult(asString(nested.name) ?? "", asString(nested.error) ?? "", nested.status === "error");
      yield { type: "result", call: id, ...result };
    }
    const text = asTexts(message.content).join("\n");
    yield { type: "result", call, ...decodeResult(asString(message.toolName) ?? "", text, message.isError === true) };
  }

  private callOf(id: string, call: JsonObject): TranscriptEvent {
    const { reply, directory } = this.state;
    const request = decodeRequest(asString(call.name) ?? "", asObject(call.arguments), directory);
    // Ids are the provider's, and some providers only number the calls of one reply.
    return { type: "call", id, scope: reply ?? undefined, reply, ...request };
  }
}

const TOOL_KINDS = new Map<string, ToolKind>([
  ["bash", "shell"],
  ["powershell", "shell"],
  ["read", "read"],
  ["edit", "edit"],
  ["write", "edit"],
  ["grep", "search"],
  ["find", "search"],
  ["ls", "search"],
]);

/** The last line of a command that did not succeed. */
const FAILURE_LINE = /(?:^|\n\n)(?:Command exited with code (?<code>-?\d+)|(?<timeOut>Command timed out after .*))$/;

function decodeRequest(tool: string, args: JsonObject, directory: string | null): RecordedRequest {
  const input = asString(args.command ?? args.pattern ?? args.path ?? args.file_path ?? args.url);
  return { tool, kind: TOOL_KINDS.get(tool) ?? "other", input, directory, shell: shellNamed(tool) };
}

function decodeResult(tool: string, text: string, isError: boolean): CallResult {
  const isShell = TOOL_KINDS.get(tool) === "shell";
  if (!isError) return { output: text, exitCode: isShell ? 0 : null, flagged: false, excuse: null };
  const failure = isShell ? FAILURE_LINE.exec(text) : null;
  const { code, timeOut } = failure?.groups ?? {};
  const printed = text.slice(0, failure?.index).replace(/^\(no output\)$/, "");
  return {
    output: timeOut === undefined ? printed : `${timeOut}\n${printed}`,
    exitCode: code === undefined ? null : Number(code),
    // With an exit code, the labeller decides: `grep` uses one to say that it found nothing.
    flagged: code === undefined,
    excuse: excuseIn(text),
  };
}
