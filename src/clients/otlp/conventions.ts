/** What a span's attributes and messages mean under the GenAI semantic conventions, by current and old names. */

import { wordSet } from "../../core/model/collections.js";
import { asObject, asObjects, asString, asTexts, type JsonObject, parseObject } from "../../core/model/json.js";
import type { Usage } from "../shared/transcripts/format.js";
import { asInteger, type Span } from "./envelopes.js";

/** `other` is a span that can only say where the rest belong. `unknown` is a GenAI operation that is new to us. */
export type Role = "agent" | "workflow" | "model" | "tool" | "other" | "unknown";

const ROLES = new Map<string, Role>([
  ["invoke_agent", "agent"],
  ["invoke_workflow", "workflow"],
  ["execute_tool", "tool"],
  ["chat", "model"],
  ["text_completion", "model"],
  ["generate_content", "model"],
]);
const BOOKKEEPING = wordSet("create_agent embeddings embedding retrieval");
const MODEL_ATTRIBUTE =
  /^gen_ai\.(?:request\.model$|usage\.|(?:input|output)\.messages$|(?:prompt|completion)(?:$|\.\d))/;

export function operationOf({ attributes }: Span): string | null {
  return asString(attributes["gen_ai.operation.name"]);
}

export function roleOf(span: Span): Role {
  const { attributes } = span;
  const operation = operationOf(span);
  const named = ROLES.get(operation ?? "");
  if (named) return named;
  if (BOOKKEEPING.has(operation ?? asString(attributes["llm.request.type"]) ?? "")) return "other";
  if ("gen_ai.tool.name" in attributes) return "tool";
  if (Object.keys(attributes).some((key) => MODEL_ATTRIBUTE.test(key))) return "model";
  return operation === null ? "other" : "unknown";
}

export function conversationOf(span: Span): string | null {
  return contextOf(span, "gen_ai.conversation.id") ?? contextOf(span, "session.id");
}

export function directoryOf(span: Span): string | null {
  return contextOf(span, "process.working_directory");
}

export function branchOf(span: Span): string | null {
  return contextOf(span, "vcs.ref.head.name");
}

export function modelOf({ attributes }: Span): string | null {
  return asString(attributes["gen_ai.response.model"] ?? attributes["gen_ai.request.model"]);
}

export function errorTypeOf({ attributes }: Span): string | null {
  return asString(attributes["error.type"]);
}

export function hasFailed(span: Span): boolean {
  return span.error !== null || errorTypeOf(span) !== null;
}

/** Null if the span reports no tokens. */
export function usageOf({ attributes }: Span): Usage | null {
  const count = (...names: string[]): number =>
    names.map((name) => asInteger(attributes[`gen_ai.usage.${name}`])).find((figure) => figure !== null) ?? 0;
  const input = count("input_tokens", "prompt_tokens");
  const cachedTokens = count("cache_read.input_tokens", "cache_read_input_tokens");
  const outputTokens = count("output_tokens", "completion_tokens");
  if (input + cachedTokens + outputTokens === 0) return null;
  // Input should include what was read from the cache. Where it is the smaller, it plainly does not.
  return { inputTokens: input < cachedTokens ? input : input - cachedTokens, cachedTokens, outputTokens };
}

function contextOf({ attributes, resource }: Span, name: string): string | null {
  return asString(attributes[name] ?? resource[name]) || null;
}

interface ToolCall {
  readonly id: string;
  readonly tool: string;
  readonly args: unknown;
}

export interface Message {
  readonly role: string | null;
  readonly text: string;
  /** Only those with an id: nothing could be joined to the others. */
  readonly calls: readonly ToolCall[];
  readonly responses: readonly { readonly id: string; readonly output: string }[];
}

export function inputMessages(attributes: JsonObject): Message[] {
  return messagesIn(attributes, "gen_ai.input.messages", "gen_ai.prompt", "user");
}

export function outputMessages(attributes: JsonObject): Message[] {
  return messagesIn(attributes, "gen_ai.output.messages", "gen_ai.completion", "assistant");
}

/** What a tool returned, which may be text, blocks of text, an MCP result or any other value. */
export function outputText(value: unknown): string {
  const texts = asTexts(asObject(value).content ?? value);
  return texts.length > 0 ? texts.join("\n") : JSON.stringify(value);
}

function messagesIn(attributes: JsonObject, name: string, oldName: string, role: string): Message[] {
  const value = attributes[name] ?? attributes[oldName];
  if (value === undefined) return indexed(attributes, oldName).map(withIndexedCalls).map(decodeMessage);
  // The old attribute may be bare text. The new one is no JSON only if a limit on length has cut it.
  const bare = name in attributes ? [] : [{ role, content: value }];
  return (listIn(value) ?? bare).map(decodeMessage);
}

/** Gathers `prefix.0.role`, `prefix.0.content` and so on into one object for each number. */
function indexed(attributes: JsonObject, prefix: string): JsonObject[] {
  const items = new Map<number, JsonObject>();
  for (const [key, value] of Object.entries(attributes)) {
    const [, index, field] = (key.startsWith(prefix) && /^\.(\d+)\.(.+)$/.exec(key.slice(prefix.length))) || [];
    if (field) items.set(Number(index), { ...items.get(Number(index)), [field]: value });
  }
  return [...items].sort(([a], [b]) => a - b).map(([, item]) => item);
}

function withIndexedCalls(message: JsonObject): JsonObject {
  return { tool_calls: indexed(message, "tool_calls"), ...message };
}

/** Takes the conventions' `parts`, and the providers' own shapes that older instrumentation passes on. */
function decodeMessage(message: JsonObject): Message {
  const role = asString(message.role);
  const parts = partsOf(message);
  const ofType = (...types: unknown[]): JsonObject[] => parts.filter(({ type }) => types.includes(type));
  const texts = ofType("text", "input_text").flatMap((part) => asString(part.content ?? part.text) ?? []);
  const calls = [...ofType("tool_call", "tool_use"), ...(listIn(message.tool_calls) ?? [])].flatMap((call) => {
    const { name, arguments: args, input } = { ...call, ...asObject(call.function) };
    const [id, tool] = [asString(call.id), asString(name ?? call["function.name"])];
    return id && tool ? { id, tool, args: args ?? input ?? call["function.arguments"] } : [];
  });
  const responses = ofType("tool_call_response", "tool_result").flatMap((part) => {
    const id = asString(part.id ?? part.tool_use_id);
    return id ? { id, output: outputText(part.response ?? part.result ?? part.content ?? "") } : [];
  });
  return { role, text: texts.join("\n"), calls, responses };
}

function partsOf({ parts, content, tool_call_id: id }: JsonObject): JsonObject[] {
  if (parts) return asObjects(parts);
  if (id) return [{ type: "tool_call_response", id, content }];
  const blocks = listIn(content);
  return blocks?.some(({ type }) => type) ? blocks : [{ type: "text", content }];
}

/** An SDK that has no structured attributes writes a list as JSON text. */
function listIn(value: unknown): JsonObject[] | null {
  const list = typeof value === "string" && /^\s*\[/.test(value) ? parseObject(`{"list":${value}}`)?.list : value;
  return Array.isArray(list) ? asObjects(list) : null;
}
