import { sum } from "../../../core/model/collections.js";
import { asNumber, asObject, asObjects, asString, isObject, type JsonObject } from "../../../core/model/json.js";
import type { Charged } from "../../../core/model/prices.js";
import { REPLY_LIMITS, type ReplyLimit } from "./bounds.js";

/** The model APIs that the gateway understands. Whatever is not listed here is not forwarded. */

export type Vendor = "anthropic" | "openai" | "google";

export interface Route {
  readonly vendor: Vendor;
  readonly path: RegExp;
  /** Null for a request that only counts tokens, which is free and is no turn. */
  readonly charged: ((usage: JsonObject) => Charged) | null;
  readonly replyLimit: ReplyLimit;
  /** For an API that reports usage only when asked. */
  askingForUsage?(request: JsonObject): JsonObject;
}

const figure = (value: unknown): number => Math.max(asNumber(value) ?? 0, 0);

/** Where the vendor ran the model more than once, as to compact a conversation, the usual figures leave some runs out. */
function anthropic(usage: JsonObject): Charged {
  const [whole, parts] = [anthropicRun(usage), asObjects(usage.iterations).map(anthropicRun)];
  const total = (name: keyof Charged): number =>
    Math.max(
      whole[name],
      sum(parts, (part) => part[name]),
    );
  const [input, cached, output] = [total("input"), total("cached"), total("output")];
  // A run's own figures need not say for how long it wrote to the cache.
  const written = sum(parts, (part) => part.written + part.writtenForLong) - total("writtenForLong");
  return { input, cached, written: Math.max(whole.written, written), writtenForLong: total("writtenForLong"), output };
}

function anthropicRun(usage: JsonObject): Required<Charged> {
  const writtenForLong = figure(asObject(usage.cache_creation).ephemeral_1h_input_tokens);
  return {
    input: figure(usage.input_tokens),
    cached: figure(usage.cache_read_input_tokens),
    written: figure(figure(usage.cache_creation_input_tokens) - writtenForLong),
    writtenForLong,
    output: figure(usage.output_tokens),
  };
}

/** The other vendors count the cache's reads and writes as part of the input. */
function including(input: unknown, details: unknown, output: unknown): Charged {
  const [cached, written] = [figure(asObject(details).cached_tokens), figure(asObject(details).cache_write_tokens)];
  return { input: figure(figure(input) - cached - written), cached, written, output: figure(output) };
}

function responses(usage: JsonObject): Charged {
  return including(usage.input_tokens, usage.input_tokens_details, usage.output_tokens);
}

function chat(usage: JsonObject): Charged {
  return including(usage.prompt_tokens, usage.prompt_tokens_details, usage.completion_tokens);
}

function google(usage: JsonObject): Charged {
  return including(
    figure(usage.promptTokenCount) + figure(usage.toolUsePromptTokenCount),
    { cached_tokens: usage.cachedContentTokenCount },
    figure(usage.candidatesTokenCount) + figure(usage.thoughtsTokenCount),
  );
}

function withStreamUsage(request: JsonObject): JsonObject {
  if (request.stream !== true) return request;
  return { ...request, stream_options: { ...asObject(request.stream_options), include_usage: true } };
}

const { none } = REPLY_LIMITS;

export const CHAT: Route = {
  vendor: "openai",
  path: /^\/v1\/chat\/completions$/,
  charged: chat,
  replyLimit: REPLY_LIMITS.chat,
  askingForUsage: withStreamUsage,
};

const ROUTES: readonly Route[] = [
  { vendor: "anthropic", path: /^\/v1\/messages$/, charged: anthropic, replyLimit: REPLY_LIMITS.messages },
  { vendor: "anthropic", path: /^\/v1\/messages\/count_tokens$/, charged: null, replyLimit: none },
  { vendor: "openai", path: /^\/v1\/responses$/, charged: responses, replyLimit: REPLY_LIMITS.responses },
  { vendor: "openai", path: /^\/v1\/responses\/compact$/, charged: responses, replyLimit: none },
  CHAT,
  {
    vendor: "google",
    path: /^\/v1(?:beta)?\/models\/([\w.-]+):(?:streamG|g)enerateContent$/,
    charged: google,
    replyLimit: REPLY_LIMITS.google,
  },
  { vendor: "google", path: /^\/v1(?:beta)?\/models\/([\w.-]+):countTokens$/, charged: null, replyLimit: none },
];

export function routeOf(path: string): Route | null {
  return ROUTES.find((route) => route.path.test(path)) ?? null;
}

export function modelOf(route: Route, path: string, request: JsonObject): string {
  return route.path.exec(path)?.[1] ?? asString(request.model) ?? "";
}

/** The figures in a whole reply or in one event of a stream. Each is a running total, so the latest stands. */
export function usageIn(event: JsonObject): JsonObject {
  const usage = event.usage ?? event.usageMetadata ?? asObject(event.message ?? event.response).usage;
  return Object.fromEntries(Object.entries(asObject(usage)).filter(([, value]) => value !== null));
}

/** What an error says, whether it is a whole reply or ends a stream that began well. */
export function errorIn(event: JsonObject): string | null {
  const error = event.error ?? asObject(event.response).error ?? (event.type === "error" ? event : null);
  return isObject(error) ? (asString(error.message) ?? JSON.stringify(error)) : asString(error);
}

/** Whether the model has finished, so that the figures so far are all that it will be charged. */
export function isLastEvent({ type, usage, choices, candidates }: JsonObject): boolean {
  if (/^(?:message_(?:delta|stop)|response\.(?:completed|incomplete))$/.test(asString(type) ?? "")) return true;
  if (Array.isArray(choices)) return choices.length === 0 && isObject(usage);
  return asObjects(candidates).some(({ finishReason }) => finishReason);
}

/** The tools that the client itself runs. It is an allow-list, because vendors keep adding hosted ones. */
const OWN_TOOL =
  /^(?:function|custom|namespace|local_shell|apply_patch|computer(?:_\w+)?|(?:bash|text_editor|memory)_\d+|function_?[dD]eclarations)$/;

/** What the vendor would do on the agent's behalf. That would reach the network, or cost what no reply shows. */
export function hostedWorkIn(request: JsonObject): string | null {
  // Codex may also list tools among the input, and within a namespace.
  const tools = [request, ...asObjects(request.input)].flatMap((holder) => asObjects(holder.tools));
  const kinds = [...tools, ...tools.flatMap((tool) => asObjects(tool.tools))].flatMap((tool) => {
    if (tool.execution === "client" || asObject(tool.environment).type === "local") return [];
    return asString(tool.type) ?? ("name" in tool ? [] : Object.keys(tool));
  });
  const options = ["mcp_servers", "web_search_options", "background"].filter((name) => request[name]);
  return kinds.find((kind) => !OWN_TOOL.test(kind)) ?? options[0] ?? null;
}
