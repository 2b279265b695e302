/** The one importer of the AI SDK, which is large, so this file is imported lazily. */
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { APICallError, generateText, RetryError } from "ai";
import type { Tokens } from "../../core/model/episode.js";
import { asObject, asObjects, asString } from "../../core/model/json.js";

export interface Completion {
  readonly api: "anthropic" | "openai";
  readonly baseUrl: string;
  readonly apiKey: string | undefined;
  readonly model: string;
  readonly system: string;
  readonly prompt: string;
  readonly maxTokens: number | undefined;
  /** It goes to the API's own vendor, and not to a server that imitates it. */
  readonly isVendor: boolean;
  readonly signal: AbortSignal;
  onUsage?(tokens: Tokens): void;
}

export type Completed =
  | { readonly outcome: "answered" | "refused"; readonly text: string }
  /** `status` is null if no server answered. */
  | { readonly outcome: "failed"; readonly status: number | null; readonly text: string };

// The SDK would print its warnings on standard output.
Object.assign(globalThis, { AI_SDK_LOG_WARNINGS: Reflect.get(globalThis, "AI_SDK_LOG_WARNINGS") ?? false });

/** A redirect would carry the key and the brief to an address that the user never named. */
const fetchWithoutRedirects: typeof fetch = (address, init) => fetch(address, { ...init, redirect: "manual" });

/** The SDK tries twice more after a rate limit or a server's error, and waits as `Retry-After` says. */
export async function complete(completion: Completion): Promise<Completed> {
  const { api, baseUrl, apiKey, model, maxTokens, isVendor, signal, onUsage, ...text } = completion;
  const settings = { baseURL: baseUrl, apiKey: apiKey ?? "", fetch: fetchWithoutRedirects };
  const provider = api === "anthropic" ? createAnthropic(settings) : createOpenAICompatible({ name: api, ...settings });
  try {
    const result = await generateText({
      ...text,
      model: provider(model),
      // OpenAI's reasoning models reject the field that the SDK would send.
      ...(api === "openai" && isVendor
        ? { providerOptions: { openai: { max_completion_tokens: maxTokens } } }
        : { maxOutputTokens: maxTokens }),
      abortSignal: signal,
    });
    const { inputTokens: input, outputTokens: output } = result.usage;
    if (input !== undefined && output !== undefined) onUsage?.({ input, cached: 0, output });
    const refusal = asString(asObject(asObjects(asObject(result.response.body).choices)[0]?.message).refusal);
    if (refusal || result.finishReason === "content-filter")
      return { outcome: "refused", text: refusal || result.text };
    return { outcome: "answered", text: result.text };
  } catch (error) {
    const last = RetryError.isInstance(error) ? error.lastError : error;
    if (!APICallError.isInstance(last)) throw last;
    return { outcome: "failed", status: last.statusCode ?? null, text: last.message };
  }
}
