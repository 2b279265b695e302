// Rewrites data/prices.json from LiteLLM's model_prices_and_context_window.json.
// usage: node scripts/refresh-prices.mjs PATH_OR_URL LITELLM_VERSION [--allow-cheaper] [--out FILE]
//
// A budget is a safety limit, so a fault in the source must not loosen it. A model that the source lacks keeps its
// price and is named under `kept`, and a price is lowered only with --allow-cheaper.
import { readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";

const VENDORS = ["anthropic", "openai", "gemini"];
/** Fine-tuned models, and those that are also charged for what their usage does not show, such as searches. */
const LEFT_OUT = /^ft:|search-|-research(?:-|$)|audio/;
const FIELDS = {
  input: "input_cost_per_token",
  cached: "cache_read_input_token_cost",
  output: "output_cost_per_token",
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { "allow-cheaper": { type: "boolean" }, out: { type: "string" } },
});
const [source, version] = positionals;
if (!source || !version)
  fail("usage: node scripts/refresh-prices.mjs PATH_OR_URL LITELLM_VERSION [--allow-cheaper]", 2);
const out = values.out ?? new URL("../data/prices.json", import.meta.url);

const listed = new Map(
  Object.entries(await readSource(source))
    .filter(([name, entry]) => isPricedTextModel(name, entry))
    .map(([name, entry]) => [name.replace(/^gemini\//, ""), priceOf(entry)]),
);
if (listed.size === 0) fail(`${source} lists no model of ${VENDORS.join(", ")}.`);

const before = Object.entries(JSON.parse(readFileSync(out, "utf8")).models);
const cheaper = before.filter(([name, old]) => listed.has(name) && isCheaper(listed.get(name), old));
for (const [name, old] of cheaper) console.error(`${name}: ${oneLine(old)} → ${oneLine(listed.get(name))}`);
if (cheaper.length > 0 && !values["allow-cheaper"])
  fail("These would become cheaper. Check them against the vendor's own list, then add --allow-cheaper.");

const kept = before.filter(([name]) => !listed.has(name));
const models = [...listed, ...kept].sort(([a], [b]) => (a < b ? -1 : 1));
const header = {
  source: "LiteLLM's model_prices_and_context_window.json, https://github.com/BerriAI/litellm",
  version,
  licence: "MIT, Copyright (c) 2023 Berri AI. See prices.LICENSE.",
  unit: "US dollars for a million tokens",
  kept: kept.map(([name]) => name),
};
const lines = (entries, indent) => entries.map(([key, value]) => `${indent}"${key}": ${oneLine(value)}`).join(",\n");
writeFileSync(out, `{\n${lines(Object.entries(header), "  ")},\n  "models": {\n${lines(models, "    ")}\n  }\n}\n`);
console.log(`${listed.size} models from the source, and ${kept.length} kept.`);

async function readSource(where) {
  if (!/^https?:\/\//.test(where)) return JSON.parse(readFileSync(where, "utf8"));
  const response = await fetch(where);
  return response.ok ? response.json() : fail(`${where} answered ${response.status}.`);
}

/** A price of 0 there may only mean that none is known. */
function isPricedTextModel(name, entry) {
  return (
    VENDORS.includes(entry.litellm_provider) &&
    ["chat", "responses"].includes(entry.mode) &&
    !LEFT_OUT.test(name) &&
    !entry.supported_output_modalities?.some((kind) => kind === "audio" || kind === "video") &&
    entry[FIELDS.input] > 0 &&
    entry[FIELDS.output] > 0
  );
}

function priceOf(entry) {
  const thousands = Object.keys(entry).flatMap(
    (key) => /^input_cost_per_token_above_(\d+)k_tokens$/.exec(key)?.[1] ?? [],
  );
  if (thousands.length > 1) fail(`A model has several tiers, which the look-up cannot hold: ${oneLine(entry)}`);
  const long = thousands[0] && { above: 1000 * thousands[0], ...ratesOf(entry, `_above_${thousands[0]}k_tokens`) };
  return { ...ratesOf(entry, ""), ...(long && { long }) };
}

/** Without a rate for the cache, a cached token costs as much as any other. */
function ratesOf(entry, tier) {
  const input = entry[FIELDS.input + tier];
  const [cached, output] = [entry[FIELDS.cached + tier] ?? input, entry[FIELDS.output + tier] ?? entry[FIELDS.output]];
  const perMillion = (rate) => Number((rate * 1e6).toPrecision(10));
  return { input: perMillion(input), cached: perMillion(cached), output: perMillion(output) };
}

/** In any rate, for a prompt of any length. */
function isCheaper(now, old) {
  const ratesAt = (price, tokens) => (tokens > price.long?.above ? price.long : price);
  const lengths = [0, ...[now, old].flatMap(({ long }) => (long ? long.above + 1 : []))];
  return lengths.some((tokens) =>
    Object.keys(FIELDS).some((rate) => ratesAt(now, tokens)[rate] < ratesAt(old, tokens)[rate]),
  );
}

function oneLine(value) {
  return JSON.stringify(value, null, 1).replace(/\n */g, " ");
}

function fail(message, status = 1) {
  console.error(message);
  process.exit(status);
}
