/** What a span's attributes mean under the GenAI semantic conventions, by their current names and their old ones. */

import { wordSet } from "../../core/model/collections.js";
import type { Reply } from "../../core/model/episode.js";
import { asString } from "../../core/model/json.js";
import { asInteger, type Span } from "./envelopes.js";

/** `other` is a span that can only say where the rest belong. `unknown` is a GenAI operation that is new to us. */
export type Role = "agent" | "workflow" | "model" | "tool" | "other" | "unknown";

export type Usage = Pick<Reply, "inputTokens" | "cachedTokens" | "outputTokens">;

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
