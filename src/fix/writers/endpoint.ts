import { FlywheelError } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import type { Writer } from "./writer.js";

const APIS = {
  anthropic: { key: "ANTHROPIC_API_KEY", address: "ANTHROPIC_BASE_URL", vendor: "https://api.anthropic.com" },
  openai: { key: "OPENAI_API_KEY", address: "OPENAI_BASE_URL", vendor: "https://api.openai.com" },
};

const MAX_OUTPUT_TOKENS = { anthropic: 8_192, openai: 16_384 };

type Api = keyof typeof APIS;

/** Any server that speaks Anthropic's Messages or OpenAI's Chat Completions. Only the vendors' own need a key. */
export function endpointWriter(
  api: Api,
  { model, baseUrl: given }: { readonly model?: string; readonly baseUrl?: string },
  { env }: Machine,
): Writer {
  const { key, address, vendor } = APIS[api];
  if (!model) throw new FlywheelError("bad_input", `The ${api} writer needs a model.`, "Name one with --model.");
  const baseUrl = apiRoot(api, given || env[address] || vendor);
  const isVendor = new URL(baseUrl).origin === vendor;
  const apiKey = env[key] || undefined;
  // The vendors' models stop by themselves, and would spend a small allowance on thinking. Anthropic needs some limit,
  // and so does a budget.
  const replyLimit = (maxTokens: number | undefined): number | undefined =>
    isVendor ? MAX_OUTPUT_TOKENS[api] : (maxTokens ?? (api === "anthropic" ? MAX_OUTPUT_TOKENS[api] : undefined));
  return {
    name: api,
    model,
    replyLimit,
    async write(request) {
      if (isVendor && !apiKey)
        throw new FlywheelError("unavailable", `${key} is not set.`, "Set it, or name a local server with --base-url.");
      const { complete } = await import("./ai-sdk.js");
      const endpoint = { api, baseUrl, apiKey, keyName: key, model, isVendor };
      return complete(endpoint, { ...request, maxTokens: replyLimit(request.maxTokens) });
    },
  };
}

/** Anthropic's tools take an address without `/v1`, and OpenAI's take one with it. The SDK wants it on both. */
function apiRoot(api: Api, address: string): string {
  const url = URL.canParse(address) ? new URL(address) : null;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    const remedy = `Give one such as http://localhost:11434/v1. A key goes in ${APIS[api].key}.`;
    throw new FlywheelError("bad_input", "The endpoint's address is not a plain http or https URL.", remedy);
  }
  const path = url.pathname.replace(/\/$/, "");
  const isWhole = api === "anthropic" ? path.endsWith("/v1") : path !== "";
  return `${url.origin}${path}${isWhole ? "" : "/v1"}`;
}
