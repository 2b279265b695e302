import { basename, dirname } from "node:path";
import { wordSet } from "../../core/model/collections.js";
import type { Thread, TranscriptEvent } from "../../core/model/events.js";
import { asNumber, asObject, asObjects, asString, asTexts, asTime, type JsonObject } from "../../core/model/json.js";
import type { TranscriptPlace, TranscriptReader } from "../shared/transcripts/format.js";
import { afterNotice, afterReply, isHookFeedback, isInPromptLog, newTurn, promptIn, type Turn } from "./prompts.js";
import { decodeRequest, decodeResult } from "./tool.js";

/**
 * These change what the model is shown from then on: they drop messages, mask results or restate the history. What
 * happened is already on the messages' own lines.
 */
const REVISIONS = ["$set", "$patch", "$rewindTo"];
const NOTICES = wordSet("info warning error");
const USER_MESSAGE_FIELDS = wordSet("id timestamp type content displayContent");
const IMPORTED_FROM_CHATS = /^Imported session from (?:.*[\\/])?session-[^\\/]+\.jsonl?$/;

interface State {
  session: string | null;
  isSubagent: boolean;
  /** Until this time, the messages are copies from another of the client's own files. */
  importedAt: number | null;
  turn: Turn;
}

function isHeader({ sessionId, projectHash }: JsonObject): boolean {
  return typeof sessionId === "string" && typeof projectHash === "string";
}

/** An excerpt of a log may have no header. */
export function recognises(record: JsonObject): boolean {
  if (isHeader(record)) return true;
  const { id, timestamp, type, content } = record;
  if (typeof id !== "string" || typeof timestamp !== "string" || content === undefined) return false;
  return type === "gemini" || (type === "user" && Object.keys(record).every((name) => USER_MESSAGE_FIELDS.has(name)));
}

/**
 * Reads a document that holds its messages, or a log in which a message is written again whenever it changes. Every
 * id comes from a message's, which a rewrite and an import both keep, so that repeats merge.
 */
export class GeminiReader implements TranscriptReader {
  readonly state: State;
  private thread: Thread | null = null;

  constructor(
    saved: unknown,
    private readonly place: TranscriptPlace,
  ) {
    this.state = {
      session: null,
      isSubagent: false,
      importedAt: null,
      turn: newTurn(null),
      ...(saved as State | null),
    };
  }

  *read(record: JsonObject): Iterable<TranscriptEvent> {
    if (isHeader(record)) {
      this.state.session = asString(record.sessionId);
      this.state.isSubagent = record.kind === "subagent";
      this.thread = null;
      for (const message of asObjects(record.messages)) yield* this.readMessage(message);
    } else if (asObject(record.$set).sessionId !== undefined) {
      // The session is resumed, with a prompt of its own.
      this.state.turn = newTurn(null);
    } else if (!REVISIONS.some((name) => name in record)) yield* this.readMessage(record);
  }

  private *readMessage(message: JsonObject): Iterable<TranscriptEvent> {
    const [id, type, at] = [asString(message.id), asString(message.type), asTime(message.timestamp)];
    if (type !== null && NOTICES.has(type)) return yield* this.readNotice(asTexts(message.content).join("\n"), at);
    if (type !== "user" && type !== "gemini")
      return yield { type: "unknown", recordType: type ?? Object.keys(message)[0] ?? "(no type)" };
    if (id === null) return;

    this.thread ??= this.locate();
    const { importedAt } = this.state;
    // Whichever file is read first, copied turns then end up in the session that they came from.
    const isCopy = importedAt !== null && at !== null && at < importedAt;
    yield { type: "thread", thread: isCopy ? { ...this.thread, session: null } : this.thread, at };
    const { state } = this;
    if (type === "gemini") {
      state.turn = afterReply(state.turn, message, at);
      return yield* readReply(id, message, this.thread.directory, at);
    }
    const text = promptIn(message);
    if (text === null) return;
    if (isHookFeedback(state.turn, message, text, at, () => isInPromptLog(state.session, this.place))) return;
    state.turn = newTurn(text);
    yield { type: "prompt", key: id, text, at };
  }

  private *readNotice(text: string, at: number | null): Iterable<TranscriptEvent> {
    this.state.turn = afterNotice(this.state.turn, text);
    if (text === "Request cancelled.") yield { type: "interrupt", at };
    else if (IMPORTED_FROM_CHATS.test(text)) this.state.importedAt = at;
  }

  /** The project's folder has a lossy name, so only the marker in it will do. A subagent is filed under its parent. */
  private locate(): Thread {
    const { session, isSubagent } = this.state;
    const folder = dirname(this.place.path);
    const parent = isSubagent && basename(dirname(folder)) === "chats" ? basename(folder) : null;
    const directory = this.place.readBeside(`${parent === null ? ".." : "../.."}/.project_root`)?.trim() || null;
    return { session: parent ?? session, subagent: isSubagent ? session : null, directory, branch: null };
  }
}

function* readReply(
  reply: string,
  message: JsonObject,
  directory: string | null,
  at: number | null,
): Iterable<TranscriptEvent> {
  const [model, calls] = [asString(message.model), asObjects(message.toolCalls)];
  // The client also writes messages in the model's name, to keep the roles alternating.
  if (model === null && !message.tokens && calls.length === 0) return;
  const count = (name: string): number => asNumber(asObject(message.tokens)[name]) ?? 0;
  yield {
    type: "reply",
    id: reply,
    model,
    inputTokens: count("input") - count("cached") + count("tool"),
    cachedTokens: count("cached"),
    outputTokens: count("output") + count("thoughts"),
    at,
  };
  for (const call of calls) {
    const [id, tool] = [asString(call.id), asString(call.name)];
    if (id === null || tool === null) continue;
    yield { type: "call", id, scope: reply, reply, ...decodeRequest(tool, asObject(call.args), directory), at };
    const result = decodeResult(tool, call);
    if (result) yield { type: "result", call: id, ...result, at: asTime(call.timestamp) };
    // The notice of the interrupt may have come first, when the turn had no reply yet.
    if (result?.excuse === "interrupted") yield { type: "interrupt" };
  }
}
