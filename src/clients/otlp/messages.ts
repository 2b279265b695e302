import { asObject, asObjects, asString, asTexts, type JsonObject, parseObject } from "../../core/model/json.js";

export interface ToolCall {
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
