import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolders } from "../../support/suites.js";

const folderWith = scratchFolders();
const OLD = { "gpt-a": { input: 2, cached: 2, output: 8, long: { above: 1000, input: 4, cached: 4, output: 8 } } };
const entry = (more) => ({
  litellm_provider: "openai",
  mode: "chat",
  input_cost_per_token: 2e-6,
  output_cost_per_token: 8e-6,
  ...more,
});

function refresh(source, ...flags) {
  const folder = folderWith({ "source.json": JSON.stringify(source), "prices.json": JSON.stringify({ models: OLD }) });
  const out = join(folder, "prices.json");
  const args = ["scripts/refresh-prices.mjs", join(folder, "source.json"), "1.2.3", "--out", out, ...flags];
  const { status } = spawnSync(process.execPath, args, { env: {} });
  return { status, ...JSON.parse(readFileSync(out, "utf8")) };
}

test("takes the three vendors' priced text models, and keeps a model that the source has dropped", () => {
  const { models, ...rest } = refresh({
    "gemini/gemini-b": entry({ litellm_provider: "gemini", input_cost_per_token_above_1k_tokens: 4e-6 }),
    "azure/gpt-a": entry({ litellm_provider: "azure" }),
    "gpt-free": entry({ input_cost_per_token: 0 }),
    "gpt-voice": entry({ supported_output_modalities: ["text", "audio"] }),
    "text-embedding": entry({ mode: "embedding" }),
  });
  expect(rest).toMatchObject({ status: 0, version: "1.2.3", kept: ["gpt-a"] });
  expect(models).toEqual({ ...OLD, "gemini-b": OLD["gpt-a"] });
});

test("lowers a price, even only that of long prompts, only when told to", () => {
  expect(refresh({ "gpt-a": entry() })).toEqual({ status: 1, models: OLD });
  expect(refresh({ "gpt-a": entry() }, "--allow-cheaper").models).toEqual({
    "gpt-a": { input: 2, cached: 2, output: 8 },
  });
});
