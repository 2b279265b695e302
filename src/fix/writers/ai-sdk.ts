/** The one importer of the AI SDK, which is large, so this file is imported lazily. */
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { APICallError, generateText, RetryError } from "ai";
import { asObject, asObjects, asString } from "../../core/model/json.js";
import { failed, rateLimited, refused } from "../../core/model/writer-errors.js";
import { SYSTEM_PROMPT, type WriteRequest } from "./writer.js";

interface Endpoint {
  readonly api: "anthropic" | "openai";
  readonly baseUrl: string;
  readonly apiKey: string | undefined;
  /** The variable that the key comes from. */
  readonly keyName: string;
  readonly model: string;
  /** It is the API's own vendor, and not a server that imitates it. */
  readonly isVendor: boolean;
}

// The SDK would print its warnings on standard output.
Object.assign(globalThis, { AI_SDK_LOG_WARNINGS: Reflect.get(globalThis, "AI_SDK_LOG_WARNINGS") ?? false });

/** A redirect would carry the key and the brief to an address that the user never named. */
const fetchWithoutRedirects: typeof fetch = (address, init) => fetch(address, { ...init, redirect: "manual" });

/** The SDK tries twice more after a rate limit or a server's error, and waits as `Retry-After` says. */
export async function complete(
  { api, baseUrl, apiKey, keyName, model, isVendor }: Endpoint,
  { brief, system = SYSTEM_PROMPT, maxTokens, signal, onUsage }: WriteRequest,
): Promise<string> {
  const settings = { baseURL: baseUrl, apiKey: apiKey ?? "", fetch: fetchWithoutRedirects };
  const provider = api === "anthropic" ? createAnthropic(settings) : createOpenAICompatible({ name: api, ...settings });
  // Some servers quote the key that they turned down.
  const withoutKey = (text: string): string => (apiKey ? text.replaceAll(apiKey, "[REDACTED]") : text);
  const result = await generateText({
    system,
    prompt: brief,
    model: provider(model),
    // OpenAI's reasoning models reject the field that the SDK would send.
    ...(api === "openai" && isVendor
      ? { providerOptions: { openai: { max_completion_tokens: maxTokens } } }
      : { maxOutputTokens: maxTokens }),
    abortSignal: signal,
  }).catch((error: unknown) => {
    const last = RetryError.isInstance(error) ? error.lastError : error;
    if (!APICallError.isInstance(last)) throw last;
    const status = last.statusCode;
    const said = `${new URL(baseUrl).origin} ${status ? `answered ${status}` : "did not answer"}. ${withoutKey(last.message)}`;
    if (status === 429 || status === 529) throw rateLimited(api, said);
    const isKeyRefused = status === 401 || status === 403;
    throw failed(api, said, isKeyRefused ? `Check ${keyName}.` : "Check --base-url and --model, and the server.");
  });
  const { inputTokens: input, outputTokens: output } = result.usage;
  if (input !== undefined && output !== undefined) onUsage?.({ input, cached: 0, output });
  const refusal = asString(asObject(asObjects(asObject(result.response.body).choices)[0]?.message).refusal);
  if (refusal || result.finishReason === "content-filter") throw refused(api, withoutKey(refusal || result.text));
  return result.text;
}
