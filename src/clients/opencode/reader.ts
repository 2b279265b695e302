import type { CallRequest, CallResult, ToolKind } from "../../core/model/call.js";
import { sum, wordSet } from "../../core/model/collections.js";
import type { TranscriptEvent } from "../../core/model/events.js";
import { contentId } from "../../core/model/hash.js";
import { asNumber, asObject, asObjects, asString, asTexts, type JsonObject } from "../../core/model/json.js";
import type { TranscriptReader, Usage } from "../shared/transcripts/format.js";
import { patchedFile, workingDirectory } from "../shared/transcripts/tool-arguments.js";
import { excuseIn } from "./errors.js";

const PART_TYPES = wordSet(`text tool subtask file agent reasoning step-start step-finish snapshot patch retry
  compaction`);
/** Stands in for a prompt when the user runs a command with `!`, which is then recorded as the assistant's. */
const RUN_BY_USER = "The following tool was executed by the user";

export function recognises(record: JsonObject): boolean {
  const { id, directory } = asObject(record.info);
  return typeof id === "string" && typeof directory === "string" && Array.isArray(record.messages);
}

/**
 * Reads a session's export. A fork copies messages under new ids and names no parent, so no id here comes from a
 * message's or a session's: they come from the times and call ids, which the copy keeps.
 */
export class OpenCodeReader implements TranscriptReader {
  /** A session is always read from its start. */
  readonly state = null;
  private unanswered: { text: string; at: number | null } | null = null;
  private promptKey: string | null = null;
  private isUsersCommand = false;

  *read(record: JsonObject): Iterable<TranscriptEvent> {
    const session = asObject(record.info);
    const [id, parent, directory] = [asString(session.id), asString(session.parentID), asString(session.directory)];
    if (id === null) return;
    const heldSince = asNumber(asObject(session.time).created);
    yield {
      type: "thread",
      thread: { session: parent ?? id, subagent: parent && id, directory, branch: null, heldSince },
    };

    for (const message of asObjects(record.messages)) {
      const [info, parts] = [asObject(message.info), asObjects(message.parts)];
      for (const type of parts.map((part) => asString(part.type) ?? "(no type)")) {
        if (!PART_TYPES.has(type)) yield { type: "unknown", recordType: `part/${type}` };
      }
      if (info.role === "user") this.readUser(info, parts);
      else if (info.role === "assistant") yield* this.readAssistant(info, parts, directory);
      else yield { type: "unknown", recordType: `message/${asString(info.role) ?? "(no role)"}` };
    }
  }

  private readUser(info: JsonObject, parts: readonly JsonObject[]): void {
    this.isUsersCommand = parts.some((part) => part.synthetic === true && part.text === RUN_BY_USER);
    // The client writes a message of its own to compact the conversation, and another to carry on afterwards.
    const typed = parts.filter(
      (part) => part.synthetic !== true && part.ignored !== true && part.type !== "compaction",
    );
    if (typed.length === 0) return;
    const text = typed.flatMap((part) => asTexts(part.text ?? part.prompt)).join("\n");
    this.unanswered = { text, at: asNumber(asObject(info.time).created) };
  }

  private *readAssistant(info: JsonObject, parts: JsonObject[], directory: string | null): Iterable<TranscriptEvent> {
    if (this.isUsersCommand) return;
    const time = asObject(info.time);
    const tools = parts.filter((part) => part.type === "tool");
    const usage = usageOf(info, parts);
    // Otherwise the reply is still on its way, or the request failed.
    if (tools.length > 0 || usage.outputTokens > 0 || info.finish !== undefined) {
      yield* this.answer(asString(tools[0]?.callID));
      const reply = contentId("reply", [this.promptKey, asNumber(time.created)], 16);
      yield { type: "reply", id: reply, model: asString(info.modelID), ...usage, at: asNumber(time.created) };
      for (const part of tools) yield* readTool(part, reply, asString(asObject(info.path).cwd) ?? directory);
    }
    if (asObject(info.error).name === "MessageAbortedError" && !this.unanswered) yield { type: "interrupt" };
  }

  /** Subagents can be given the same prompt in the same millisecond. The call that opens the answer tells them apart. */
  private *answer(firstCall: string | null): Iterable<TranscriptEvent> {
    if (!this.unanswered) return;
    const { text, at } = this.unanswered;
    this.unanswered = null;
    this.promptKey = contentId("prompt", [at, text, firstCall], 16);
    yield { type: "prompt", key: this.promptKey, text, at };
  }
}

function* readTool(part: JsonObject, reply: string, directory: string | null): Iterable<TranscriptEvent> {
  const [id, tool, state] = [asString(part.callID), asString(part.tool), asObject(part.state)];
  // A pending call's input has not arrived yet.
  if (id === null || tool === null || state.status === "pending") return;
  const { start, end } = asObject(state.time);
  const request = decodeRequest(tool, asObject(state.input), directory);
  // Ids are the provider's, and some providers only number the calls of one reply.
  yield { type: "call", id, scope: reply, reply, ...request, at: asNumber(start) };
  const result = decodeResult(tool, state);
  if (result) yield { type: "result", call: id, ...result, at: asNumber(end) };
}

/** A message has the figures of its last step, and in early versions it could have several steps. */
function usageOf(info: JsonObject, parts: JsonObject[]): Usage {
  const steps = parts.filter((part) => part.type === "step-finish" && part.tokens !== undefined);
  const figures = (steps.length > 0 ? steps : [info]).map((step) => {
    const tokens = asObject(step.tokens);
    const all = { ...tokens, ...asObject(tokens.cache) };
    const count = (name: string): number => asNumber(all[name]) ?? 0;
    const [input, cached] = [count("input") + count("write"), count("read")];
    // Where the total adds up without the reasoning, the output already includes it.
    const isIncluded = count("total") === input + cached + count("output");
    return { input, cached, output: count("output") + (isIncluded ? 0 : count("reasoning")) };
  });
  return {
    inputTokens: sum(figures, ({ input }) => input),
    cachedTokens: sum(figures, ({ cached }) => cached),
    outputTokens: sum(figures, ({ output }) => output),
  };
}

const TOOL_KINDS = new Map<string, ToolKind>([
  ["bash", "shell"],
  ["shell", "shell"],
  ["read", "read"],
  ["edit", "edit"],
  ["multiedit", "edit"],
  ["write", "edit"],
  ["patch", "edit"],
  ["apply_patch", "edit"],
  ["grep", "search"],
  ["glob", "search"],
  ["list", "search"],
  ["question", "ask"],
  ["plan_enter", "ask"],
  ["plan_exit", "ask"],
]);

const TRUNCATION_NOTICE = /^\.\.\.output truncated\.\.\.\n\nFull output saved to: .*\n\n/;
/** What the client has to say about how a command ended. */
const TRAILER = /\n\n<(?:bash|shell)_metadata>\n([^<]*)\n<\/(?:bash|shell)_metadata>$/;

function decodeRequest(tool: string, args: JsonObject, directory: string | null): CallRequest {
  const { command, filePath, pattern, path, url, name, patchText, workdir } = args;
  return {
    tool,
    kind: TOOL_KINDS.get(tool) ?? "other",
    input: asString(command ?? filePath ?? pattern ?? path ?? url ?? name) ?? patchedFile(asString(patchText) ?? ""),
    directory: workingDirectory(directory, workdir),
  };
}

/** Null while the tool is still running. `completed` says nothing about a command: its exit code is in the metadata. */
function decodeResult(tool: string, state: JsonObject): CallResult | null {
  if (state.status === "error") {
    const output = (asString(state.error) ?? "").replace(/^Error: /, "");
    return { output, exitCode: null, flagged: true, excuse: excuseIn(output) };
  }
  if (state.status !== "completed") return null;
  const text = asString(state.output) ?? "";
  // The client turns a call that it cannot make into a call of `invalid`, which succeeds.
  if (TOOL_KINDS.get(tool) !== "shell")
    return { output: text, exitCode: null, flagged: tool === "invalid", excuse: null };

  const trailer = TRAILER.exec(text);
  const notes = trailer?.[1] ?? "";
  const output = text
    .slice(0, trailer?.index)
    .replace(TRUNCATION_NOTICE, "")
    .replace(/^\(no output\)$/, "");
  const limit = /exceeding timeout (\d+) ms/.exec(notes)?.[1];
  return {
    output: limit === undefined ? output : `Command timed out after ${limit} ms\n${output}`,
    exitCode: asNumber(asObject(state.metadata).exit),
    flagged: limit !== undefined,
    excuse: notes.includes("User aborted the command") ? "interrupted" : null,
  };
}
