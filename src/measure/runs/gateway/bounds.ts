import { asNumber, asObject, asObjects, asString, isObject, type JsonObject } from "../../../core/model/json.js";
import type { Charged } from "../../../core/model/prices.js";

/** The most tokens that a request can be charged for, known before it is sent. */

/** What a vendor adds to a prompt, such as its instructions on tools. */
export const ADDED_TOKENS = 1_000;
const IMAGE_TOKENS = 50_000;
const LARGEST_CONTEXT = 1_100_000;
export const LONGEST_REPLY = 128_000;
/** Fields that bring in text which the request does not hold. */
const REFERENCE = /^(?:previous_response_id|conversation|cached_?content|file_?(?:id|ur[il]|data))$/i;
/** A reply that must be shorter is not worth asking for. */
const SHORTEST_REPLY = 1_024;

/** How one API limits the length of a reply. */
export interface ReplyLimit {
  /** The request's own limit, or else the one that it is to be given. */
  most(request: JsonObject): number;
  /** Absent where the API takes no limit. */
  set?(request: JsonObject, tokens: number, isVendor: boolean): JsonObject;
}

/** Every current model of the API takes this as a limit. */
const USUAL_LIMIT = { chat: 16_384, other: 32_768 };

const positive = (value: unknown): number | null => ((asNumber(value) ?? 0) > 0 ? (value as number) : null);

function limitIn(field: string): ReplyLimit {
  return {
    most: (request) => positive(request[field]) ?? USUAL_LIMIT.other,
    set: (request, tokens) => ({ ...request, [field]: tokens }),
  };
}

const CHAT_FIELDS = ["max_completion_tokens", "max_tokens"];

function generationOf(request: JsonObject): JsonObject {
  return asObject(request.generationConfig ?? request.generation_config);
}

export const REPLY_LIMITS = {
  messages: limitIn("max_tokens"),
  responses: limitIn("max_output_tokens"),
  none: { most: () => LONGEST_REPLY },
  chat: {
    most: (request) => Math.max(...CHAT_FIELDS.map((field) => positive(request[field]) ?? 0)) || USUAL_LIMIT.chat,
    set(request, tokens, isVendor) {
      const given = CHAT_FIELDS.filter((field) => positive(request[field]));
      // OpenAI's reasoning models refuse the older field, and other servers may ignore the newer.
      const fields = given.length > 0 ? given : [isVendor ? "max_completion_tokens" : "max_tokens"];
      return { ...request, ...Object.fromEntries(fields.map((field) => [field, tokens])) };
    },
  },
  google: {
    most(request) {
      const { maxOutputTokens, max_output_tokens } = generationOf(request);
      return positive(maxOutputTokens ?? max_output_tokens) ?? USUAL_LIMIT.other;
    },
    set: (request, maxOutputTokens) => ({
      ...request,
      generation_config: undefined,
      generationConfig: { ...generationOf(request), max_output_tokens: undefined, maxOutputTokens },
    }),
  },
} satisfies Record<string, ReplyLimit>;

export interface Bounds {
  readonly promptTokens: number;
  /** The prompt, charged at the highest rate that could apply. */
  readonly prompt: Charged;
  /** How many replies it may be charged for, and the range within which the limit on each can be set. */
  readonly replies: number;
  readonly shortest: number;
  readonly longest: number;
}

export function boundsOf(request: JsonObject, limit: ReplyLimit): Bounds {
  const { promptTokens, cache } = measurePrompt(request);
  const { candidateCount, candidate_count } = generationOf(request);
  // To compact a conversation, the vendor runs the model once more.
  const { context_management: management } = request;
  const edits = asObjects(asObject(management).edits ?? management);
  const passes = edits.some(({ type }) => asString(type)?.startsWith("compact")) ? 2 : 1;
  const longest = limit.most(request);
  // Anthropic refuses a limit that its allowance for thinking would use up.
  const shortest = (positive(asObject(request.thinking).budget_tokens) ?? 0) + SHORTEST_REPLY;
  return {
    promptTokens,
    prompt: { input: 0, cached: 0, output: 0, [cache]: passes * promptTokens },
    replies: passes * (positive(request.n ?? candidateCount ?? candidate_count) ?? 1),
    shortest: limit.set ? Math.min(shortest, longest) : longest,
    longest,
  };
}

/** No token of a text is shorter than a byte. Any prompt may be written to the cache, which costs more than input. */
function measurePrompt(request: JsonObject): { promptTokens: number; cache: "written" | "writtenForLong" } {
  let [unseen, isKeptLong] = [ADDED_TOKENS, false];
  const text = JSON.stringify(request, (key, part: unknown) => {
    isKeptLong ||= key === "ttl" && part !== "5m";
    if (isImage(part)) {
      unseen += IMAGE_TOKENS;
      return { ...part, source: undefined, image_url: undefined, data: undefined };
    }
    if (isUnmeasurable(key, part)) unseen += LARGEST_CONTEXT;
    return part;
  });
  const promptTokens = Math.min(Buffer.byteLength(text) + unseen, LARGEST_CONTEXT);
  return { promptTokens, cache: isKeptLong ? "writtenForLong" : "written" };
}

function isImage(part: unknown): part is JsonObject {
  const { type, mimeType, mime_type } = asObject(part);
  return /^(?:image|input_image|image_url|image\/.+)$/.test(asString(type ?? mimeType ?? mime_type) ?? "");
}

/** Whether the part stands for text that the vendor holds, or is an encoded document. A tool's schema is neither. */
function isUnmeasurable(key: string, part: unknown): boolean {
  if (!isObject(part)) return typeof part === "string" && REFERENCE.test(key);
  const isStored = /^(?:conversation|prompt)$/.test(key) && typeof part.id === "string";
  const isPacked = /^inline_?data$/i.test(key) || part.type === "document";
  return isStored || isPacked || part.type === "item_reference";
}

/** Whether it costs more than the standard rates: it asks for a faster service or another model, or has a dear part. */
export function isPremium(request: JsonObject): boolean {
  const { service_tier: tier, speed, inference_geo: place, fallbacks } = request;
  const isUsual = (value: unknown): boolean =>
    /^(?:auto|default|flex|global|standard.*)$/.test(String(value ?? "auto"));
  return ![tier, speed, place].every(isUsual) || Boolean(fallbacks) || valuesIn(request).some(isPremiumPart);
}

/** Sound, with or without pictures, or a write to OpenAI's cache for longer than the usual half hour. */
function isPremiumPart(part: unknown): boolean {
  const { type, mimeType, mime_type, prompt_cache_options: options, prompt_cache_breakpoint: point } = asObject(part);
  const isSound = /^(?:input_audio$|audio\/|video\/)/.test(asString(mimeType ?? mime_type ?? type) ?? "");
  return isSound || [options, point].some((cache) => (asObject(cache).ttl ?? "30m") !== "30m");
}

/** The value and all that it holds, at any depth. */
export function valuesIn(json: unknown): unknown[] {
  const values = [json];
  for (const value of values) {
    if (typeof value === "object" && value !== null) for (const inner of Object.values(value)) values.push(inner);
  }
  return values;
}
