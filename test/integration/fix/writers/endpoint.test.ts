import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { serveAnswers } from "../../../support/answers.mjs";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { ROOT } from "../../../support/world.js";
import { NOTE, unsolvedWorld } from "../../../support/writers.js";

const GOOD = { text: JSON.stringify(NOTE) };
const KEY = "made-up-key";

async function serve(answers) {
  const server = await serveAnswers(answers);
  onTestFinished(server.close);
  return server;
}

beforeEach(skipStoreCopies);

describe.each([
  { llm: "anthropic", variable: "ANTHROPIC_API_KEY", url: "/v1/messages", header: { "x-api-key": KEY } },
  {
    llm: "openai",
    variable: "OPENAI_API_KEY",
    url: "/v1/chat/completions",
    header: { authorization: `Bearer ${KEY}` },
  },
])("an $llm endpoint", ({ llm, variable, url, header }) => {
  async function setUp(answers, env = { [variable]: KEY }) {
    const [{ world, cluster }, server] = await Promise.all([unsolvedWorld(), serve(answers)]);
    const flywheel = world.open(env);
    const propose = (more) => flywheel.propose(cluster, { llm, model: "small", baseUrl: server.address, ...more });
    return { flywheel, cluster, propose, ...server };
  }

  test("is sent the brief and no tool, and is tried again after a rate limit and a bad reply", async () => {
    const limited = { status: 429, message: "Slow down." };
    const { flywheel, cluster, propose, requests } = await setUp([limited, { text: "Sure!" }, GOOD]);
    const brief = await flywheel.brief(cluster);
    expect(await propose()).toMatchObject({ ...NOTE, author: { writer: llm, model: "small", brief: brief.hash } });
    expect(requests).toMatchObject(Array(3).fill({ url, headers: header, body: { model: "small" } }));
    expect(JSON.stringify(requests[0].body.messages)).toContain(JSON.stringify(brief.text));
    expect(requests[0].body).not.toHaveProperty("tools");
  });

  test("needs no key if it is local", async () => {
    const { propose } = await setUp([GOOD], {});
    expect(await propose()).toMatchObject(NOTE);
  });

  test.each([
    ["writer_rate_limited", "answered 429. Slow down.", 3, { status: 429, message: "Slow down." }],
    ["writer_refused", "I cannot help.", 1, { refusal: "I cannot help." }],
    ["writer_failed", "answered 401. No such key: [REDACTED]", 1, { status: 401, message: `No such key: ${KEY}` }],
    ["writer_failed", "answered 307", 1, { status: 307, message: "Moved.", headers: { location: url } }],
  ])("gives %s, saying %j", async (code, said, tries, answer) => {
    const { flywheel, propose, requests } = await setUp([answer]);
    await expect(propose()).rejects.toMatchObject({ code, message: expect.stringContaining(said) });
    expect(requests).toHaveLength(tries);
    expect(flywheel.fixes()).toEqual([]);
  });

  test("is given up on when the time is up", async () => {
    const { propose } = await setUp([{ hang: true }]);
    await expect(propose({ writerTimeoutMs: 300 })).rejects.toMatchObject({ code: "writer_timed_out" });
  });
});

test("the configured endpoint is used by default, and its address goes with no other writer", async () => {
  const [{ world, flywheel, cluster }, { address, requests }] = await Promise.all([unsolvedWorld(), serve([GOOD])]);
  const writer = { llm: "openai", model: "small", baseUrl: `${address}/v1/` };
  world.write(join(flywheel.home, "config.json"), JSON.stringify({ writer }));
  expect(await flywheel.propose(cluster, { llm: "none" })).toMatchObject({ source: "stock" });
  expect(await flywheel.propose(cluster, { llm: "echo" })).toMatchObject({ source: "placeholder" });
  await expect(flywheel.propose(cluster, { llm: "anthropic" })).rejects.toThrow("needs a model");
  await flywheel.loop({ dryRun: true });
  expect(requests).toEqual([]);
  expect(await flywheel.propose(cluster)).toMatchObject({ author: { writer: "openai", model: "small" } });
});

test("a key and an address in the environment do not by themselves choose a writer", async () => {
  const [{ world, cluster }, { address, requests }] = await Promise.all([unsolvedWorld(), serve([GOOD])]);
  const flywheel = world.open({ OPENAI_API_KEY: KEY, OPENAI_BASE_URL: address });
  expect((await flywheel.loop()).steps).toMatchObject([{ plan: { fix: { source: "stock" } } }]);
  expect(requests).toEqual([]);
  expect(await flywheel.propose(cluster, { llm: "openai", model: "small" })).toMatchObject(NOTE);
});

test("the AI SDK is in a chunk of its own, which only a writer loads", () => {
  const holdsSdk = (name) => readFileSync(join(ROOT, "dist", name), "utf8").includes("AI_APICallError");
  const scripts = readdirSync(join(ROOT, "dist")).filter((name) => /\.c?js$/.test(name));
  expect(scripts.filter(holdsSdk)).toEqual([expect.stringMatching(/^ai-sdk-/)]);
});
