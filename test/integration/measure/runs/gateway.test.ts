import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json, text } from "node:stream/consumers";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { NO_DELIVERY, OUT_OF_MONEY } from "../../../../src/core/model/run.js";
import { DollarBudget } from "../../../../src/measure/runs/budget.js";
import { endingOf } from "../../../../src/measure/runs/clients/session.js";
import { ReplyReader } from "../../../../src/measure/runs/gateway/exchange.js";
import { Gateway } from "../../../../src/measure/runs/gateway/gateway.js";
import { upstreamOf } from "../../../../src/measure/runs/gateway/upstream.js";
import { timedOut } from "../../../../src/platform/sandbox/limits.js";

const KEY = "made-up-real-key";
const PRICE = { input: 1000, cached: 100, output: 10_000 };
const [MESSAGES, RESPONSES, CHAT] = ["/v1/messages", "/v1/responses", "/v1/chat/completions"];
const GEMINI = "/v1beta/models/gem-1:streamGenerateContent";

const events = (...all) =>
  all.map((each) => `data: ${typeof each === "string" ? each : JSON.stringify(each)}\r\n\r\n`).join("");
const answering =
  (body, status = 200, headers = {}) =>
  (response) => {
    const type = String(body).startsWith("data:") ? "text/event-stream" : "application/json";
    response
      .writeHead(status, { "content-type": type, ...headers })
      .end(typeof body === "string" ? body : JSON.stringify(body));
  };
const TEN_CENTS = answering({ usage: { input_tokens: 100 } });

/** A gateway in front of a model that gives `answers` in order, and the last one from then on. */
async function open(
  answers,
  { key = KEY, path = "", limits, dollars = null, watchFor = [], agent = { price: PRICE } } = {},
) {
  const received = [];
  const model = createServer(async (incoming, response) => {
    const answer = answers[received.length] ?? answers.at(-1);
    received.push({ url: incoming.url, headers: incoming.headers, body: await json(incoming) });
    answer(response, received.at(-1).body);
  });
  await once(model.listen(0, "127.0.0.1"), "listening");
  const upstream = upstreamOf(`http://127.0.0.1:${model.address().port}${path}`, null, {
    env: { FLYWHEEL_TRIAL_KEY: key },
  });
  const job = { agent, limits: { turns: 9, ...limits }, delivery: { ...NO_DELIVERY, watchFor } };
  const gateway = new Gateway(job, upstream, dollars);
  const folder = mkdtempSync(join(tmpdir(), "flywheel-test-"));
  const socketPath = join(folder, "socket");
  await gateway.listen(socketPath);
  onTestFinished(async () => {
    await gateway.close();
    model.close().closeAllConnections();
    rmSync(folder, { recursive: true });
  });
  const send = async (path, body = {}, options = {}) => {
    const headers = { authorization: `Bearer ${gateway.dummyKey}`, cookie: "a=b", "anthropic-beta": "x" };
    const sent = request({ socketPath, path, method: "POST", headers, agent: false, ...options });
    return (await once(sent.end(typeof body === "string" ? body : JSON.stringify(body)), "response"))[0];
  };
  const ask = async (...args) => {
    const response = await send(...args);
    return { status: response.statusCode, body: await text(response) };
  };
  const ending = (outcome = { ran: true, exitCode: 1, output: "" }) =>
    endingOf({ name: "It", outcome, gateway, timeoutMs: 60_000 });
  return { gateway, model, received, send, ask, ending };
}

describe("the gateway", () => {
  const anthropic = { input_tokens: 70, cache_read_input_tokens: 30, output_tokens: 7 };
  const responses = { input_tokens: 100, input_tokens_details: { cached_tokens: 30 }, output_tokens: 7 };
  const chat = { prompt_tokens: 100, prompt_tokens_details: { cached_tokens: 30 }, completion_tokens: 7 };
  const gemini = { promptTokenCount: 100, cachedContentTokenCount: 30, candidatesTokenCount: 4, thoughtsTokenCount: 3 };
  const anthropicStream = events(
    { type: "message_start", message: { usage: { ...anthropic, output_tokens: 1 } } },
    { type: "content_block_delta", delta: { text: "naïve 🙂" } },
    { type: "message_delta", usage: { input_tokens: null, output_tokens: 7 } },
  );
  const geminiChunks = [
    { usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 1 } },
    { usageMetadata: gemini },
  ];

  test.each([
    [MESSAGES, "whole", JSON.stringify({ usage: anthropic }), "x-api-key"],
    [MESSAGES, "streamed", anthropicStream, "x-api-key"],
    [RESPONSES, "whole", JSON.stringify({ error: null, usage: responses }), "authorization"],
    [RESPONSES, "streamed", events({ response: { usage: null } }, { response: { usage: responses } }), "authorization"],
    [CHAT, "whole", JSON.stringify({ usage: chat }), "authorization"],
    [CHAT, "streamed", events({ usage: null }, { usage: chat }, "[DONE]"), "authorization"],
    [GEMINI, "as a list", JSON.stringify(geminiChunks), "x-goog-api-key"],
    [GEMINI, "streamed", events(...geminiChunks), "x-goog-api-key"],
  ])("passes on %s, %s, with the real key, and meters it", async (path, _, reply, header) => {
    const { gateway, received, ask } = await open([answering(reply)]);
    expect(await ask(`${path}?alt=sse&key=${gateway.dummyKey}`)).toEqual({ status: 200, body: reply });
    expect(received).toMatchObject([{ url: `${path}?alt=sse`, headers: { "anthropic-beta": "x" } }]);
    expect(received[0].headers[header]).toContain(KEY);
    expect(JSON.stringify(received)).not.toMatch(new RegExp(`${gateway.dummyKey}|cookie`));
    expect(gateway.meter).toMatchObject({ replies: 1, tokens: { input: 70, cached: 30, output: 7 }, usd: 0.143 });
  });

  test("reads the same usage wherever a stream is cut into pieces", () => {
    const bytes = Buffer.from(anthropicStream);
    fc.assert(
      fc.property(fc.array(fc.nat(bytes.length)), (cuts) => {
        const reader = new ReplyReader(true);
        const ends = [...cuts.sort((a, b) => a - b), bytes.length];
        for (const [index, end] of ends.entries()) reader.feed(bytes.subarray(ends[index - 1] ?? 0, end));
        reader.end();
        expect(reader.usage).toEqual(anthropic);
      }),
    );
  });

  test("asks a chat stream for its usage, and estimates the input of a reply that gives none", async () => {
    const { gateway, received, ask } = await open([answering(events("[DONE]"))]);
    await ask(CHAT, { stream: true });
    expect(received[0].body).toEqual({ stream: true, stream_options: { include_usage: true } });
    expect(gateway.meter.tokens.input).toBe(Math.ceil(JSON.stringify(received[0].body).length / 4));
  });

  test.each([
    ["/v1", MESSAGES, MESSAGES],
    ["/anthropic/", MESSAGES, "/anthropic/v1/messages"],
    ["/api/v2", CHAT, "/api/v2/chat/completions"],
    ["/v1beta", GEMINI, GEMINI],
  ])("joins an address that ends in %s to %s", async (path, asked, sent) => {
    const { received, ask } = await open([TEN_CENTS], { path });
    await ask(asked);
    expect(received[0].url).toBe(sent);
  });

  test("forwards nothing but a request to a model, with the run's own key", async () => {
    const { received, ask } = await open([TEN_CENTS]);
    const refused = [
      [404, "/v1/files"],
      [404, "/v1/messages/batches"],
      [404, "/v1/messages/../organizations"],
      [404, "/v1beta/models/../files:generateContent"],
      [404, MESSAGES, {}, { method: "PUT" }],
      [401, MESSAGES, {}, { headers: { "x-api-key": "another" } }],
      [400, MESSAGES, "not JSON"],
      [400, MESSAGES, { tools: [{ name: "Bash" }, { type: "web_fetch_20250910" }] }],
      [400, MESSAGES, { tools: [{ type: "advisor_20260301", name: "advisor" }] }],
      [400, MESSAGES, { tools: [{ type: "not_yet_invented_20290101", name: "new" }] }],
      [400, RESPONSES, { tools: [{ type: "shell", environment: { type: "container_auto" } }] }],
      [400, MESSAGES, { mcp_servers: [{}] }],
      [400, RESPONSES, { background: true }],
      [400, RESPONSES, { input: [{ type: "additional_tools", tools: [{ type: "web_search" }] }] }],
      [400, GEMINI, { tools: [{ googleSearch: {} }] }],
    ];
    for (const [status, ...args] of refused) expect((await ask(...args)).status, args[0]).toBe(status);
    expect(received).toEqual([]);
  });

  test("follows no redirect", async () => {
    const { received, ask } = await open([answering("", 307, { location: "/elsewhere" })]);
    expect((await ask(MESSAGES)).status).toBe(307);
    expect(received).toHaveLength(1);
  });

  test("sees a text through JSON's escapes and other spacing, but only in a request that the model took", async () => {
    const watchFor = ['Say "é"\nthen stop', "turned down", "only counted", "absent"];
    const { gateway, ask } = await open([answering({}, 500), TEN_CENTS], { watchFor });
    await ask(MESSAGES, { system: "turned down" });
    await ask(`${MESSAGES}/count_tokens`, { system: "only counted" });
    await ask(MESSAGES, '{"messages": [{"content": "So. Say \\"\\u00e9\\"\\r\\n  then stop."}]}');
    expect(gateway.seen).toEqual([watchFor[0]]);
    expect(gateway.meter.replies).toBe(1);
  });

  test("gives no more turns than the limit, even to requests that come together", async () => {
    const { received, ask, ending } = await open([(response) => setTimeout(TEN_CENTS, 20, response)], {
      limits: { turns: 2 },
    });
    const answers = await Promise.all([1, 2, 3, 4].map(() => ask(MESSAGES)));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 400, 400]);
    expect(received).toHaveLength(2);
    expect(ending()).toEqual({ status: "cut_off" });
  });

  test("counts every run of the model that one reply took", async () => {
    const iterations = [
      { type: "compaction", input_tokens: 900, cache_creation_input_tokens: 10, output_tokens: 50 },
      { type: "message", ...anthropic },
    ];
    const { gateway, ask } = await open([answering({ usage: { ...anthropic, iterations } })]);
    await ask(MESSAGES);
    expect(gateway.meter.tokens).toEqual({ input: 980, cached: 30, output: 57 });
  });

  test("charges a known model its list price, with cache writes, and an unknown one null", async () => {
    const usage = {
      ...anthropic,
      cache_creation_input_tokens: 300,
      cache_creation: { ephemeral_1h_input_tokens: 100 },
    };
    const { gateway, ask } = await open([answering({ usage })], { agent: {} });
    await ask(MESSAGES, { model: "claude-haiku-4-5-20251001" });
    expect(gateway.meter.usd * 1e6).toBeCloseTo(70 + 200 * 1.25 + 100 * 2 + 3 + 35);
    await ask(MESSAGES, { model: "claude-haiku-4-50" });
    expect(gateway.meter).toMatchObject({ usd: null, tokens: { input: 740 } });
  });

  test("charges OpenAI's higher rates for the whole of a long request", async () => {
    const usage = (input_tokens) =>
      answering({ usage: { input_tokens, input_tokens_details: { cache_write_tokens: 400 } } });
    const { gateway, ask } = await open([usage(1000), usage(300_000)], { agent: {} });
    await ask(RESPONSES, { model: "gpt-6.3-astra" });
    expect(gateway.meter.usd * 1e6).toBeCloseTo(600 * 8 + 400 * 10);
    await ask(RESPONSES, { model: "gpt-6.1-terra" });
    expect(gateway.meter.usd * 1e6).toBeCloseTo(8_800 + 299_600 * 2 + 400 * 2.5);
  });

  test("spends nothing under a limit in dollars that it could not keep", async () => {
    const { received, ask, ending } = await open([TEN_CENTS], { agent: {}, dollars: new DollarBudget(1) });
    await ask(MESSAGES, { model: "mine" });
    expect(received).toEqual([]);
    expect(ending).toThrow("The price of mine is not known");
  });

  const FLASH = "/v1beta/models/gemini-2.5-flash:generateContent";
  const holding = (mimeType) => ({ contents: [{ parts: [{ inlineData: { mimeType, data: "AA==" } }] }] });
  const sol = (fields) => ({ model: "gpt-6.1-sol", ...fields });

  test.each([
    ["a faster tier", RESPONSES, sol({ service_tier: "priority" }), sol({ service_tier: "flex" })],
    ["audio", FLASH, holding("audio/mpeg"), holding("image/png")],
    ["a video's sound", FLASH, holding("video/mp4"), holding("text/plain")],
    [
      "a cache for twelve hours",
      RESPONSES,
      sol({ prompt_cache_options: { ttl: "12h" } }),
      sol({ prompt_cache_options: { ttl: "30m" } }),
    ],
  ])("does not pay for %s at the list price", async (_what, path, dear, usual) => {
    const { received, ask, ending } = await open([TEN_CENTS], { agent: {}, dollars: new DollarBudget(100) });
    expect([(await ask(path, usual)).status, (await ask(path, dear)).status]).toEqual([200, 400]);
    expect(received).toHaveLength(1);
    expect(ending).toThrow("asked for is not known");
  });

  test("presents a subscription's token as a bearer", async () => {
    const { received, ask } = await open([TEN_CENTS], { key: "sk-ant-oat01-made-up\n" });
    await ask(MESSAGES);
    expect(received[0].headers).toMatchObject({ authorization: "Bearer sk-ant-oat01-made-up" });
    expect(received[0].headers).not.toHaveProperty("x-api-key");
  });
});

describe("a budget", () => {
  const agent = { price: { input: 10, cached: 1, output: 100 } };
  const limitIn = (body) =>
    body.max_tokens ?? body.max_completion_tokens ?? body.max_output_tokens ?? body.generationConfig?.maxOutputTokens;

  /** A model that charges all that it may: a token for each byte, and replies that run to their limit or to `most`. */
  function greedy(most = 200_000) {
    const bill = { usd: 0 };
    const answer = (response, body) => {
      const [input, output] = [
        Buffer.byteLength(JSON.stringify(body)),
        Math.min(limitIn(body) ?? most, most) * (body.n ?? 1),
      ];
      bill.usd += (input * 10 + output * 100) / 1e6;
      const usage = {
        ...{ input_tokens: input, prompt_tokens: input, promptTokenCount: input },
        ...{ output_tokens: output, completion_tokens: output, candidatesTokenCount: output },
      };
      setTimeout(answering({ usage }), 2, response);
    };
    return { bill, answer };
  }

  test.each([
    [MESSAGES, { max_tokens: 14_000 }],
    [MESSAGES, { max_tokens: 64_000 }],
    [MESSAGES, { max_tokens: 100, system: "語".repeat(40_000) }],
    [RESPONSES, {}],
    [CHAT, {}],
    [CHAT, { max_completion_tokens: 4_000, n: 3 }],
    [GEMINI, { generationConfig: { maxOutputTokens: 65_536 } }],
  ])("is used but not passed by runs that ask %s side by side (%#)", async (path, body) => {
    const [{ bill, answer }, dollars] = [greedy(), new DollarBudget(5)];
    const runs = await Promise.all([1, 2, 3].map(() => open([answer], { agent, dollars, limits: { turns: 99 } })));
    const askUntilRefused = async ({ ask }) => {
      while ((await ask(path, body)).status === 200);
    };
    await Promise.all([...runs, ...runs].map(askUntilRefused));
    expect(bill.usd).toBeLessThanOrEqual(5);
    expect(bill.usd).toBeGreaterThan(3);
    expect(runs.map(({ ending }) => ending())).toEqual([OUT_OF_MONEY, OUT_OF_MONEY, OUT_OF_MONEY]);
  });

  test("is not passed by a server that charges for more than it is sent", async () => {
    const dollars = new DollarBudget(5);
    const slowly = (response) => setTimeout(answering({ usage: { input_tokens: 143_500 } }), 50, response);
    const { received, ask } = await open([slowly], { agent, dollars });
    await Promise.all([1, 2, 3, 4, 5].map(() => ask(MESSAGES, { max_tokens: 10 })));
    expect(received).toHaveLength(3);
  });

  test("lowers a limit that it cannot cover, and a run counts unless its reply reached that", async () => {
    const endingWith = async (replyTokens) => {
      const { received, ask, ending } = await open([greedy(replyTokens).answer], {
        agent,
        dollars: new DollarBudget(1),
      });
      await ask(MESSAGES, { max_tokens: 64_000 });
      expect(received[0].body.max_tokens).toBeLessThan(10_000);
      return ending({ ran: true, exitCode: 0, output: "" }).status;
    };
    expect([await endingWith(500), await endingWith(64_000)]).toEqual(["finished", "crashed"]);
  });

  test("sends nothing whose prompt alone may pass it, but does not take an image's length for text", async () => {
    const statusOf = async (more) => {
      const { ask } = await open([TEN_CENTS], { agent: {}, dollars: new DollarBudget(0.1) });
      return (await ask(MESSAGES, { model: "claude-haiku-4-5", max_tokens: 100, ...more })).status;
    };
    const data = "QUJD".repeat(30_000);
    const refused = [
      { system: data },
      { previous_response_id: "resp_1" },
      { messages: [{ content: [{ type: "document", source: { type: "base64", data: "QUJD" } }] }] },
      { speed: "fast" },
    ];
    for (const more of refused) expect(await statusOf(more), Object.keys(more)[0]).toBe(400);
    expect(await statusOf({ messages: [{ content: [{ type: "image", source: { data } }] }] })).toBe(200);
  });

  test("keeps all that was reserved for a reply whose cost is not known, and nothing for a refusal", async () => {
    const leftAfter = async (answer) => {
      const dollars = new DollarBudget(5);
      const { ask, gateway } = await open([answer], { agent, dollars });
      await Promise.allSettled([ask(MESSAGES, { max_tokens: 10_000 })]);
      await gateway.close();
      return Math.round(dollars.left);
    };
    const begun = events({ type: "message_start", message: { usage: { input_tokens: 1 } } });
    const breakOff = (response) =>
      response.writeHead(200, { "content-type": "text/event-stream" }).write(begun, () => response.destroy());
    const whole = answering(begun + events({ type: "message_delta", usage: { output_tokens: 1 } }));
    const answers = [breakOff, answering({ content: [] }), answering({}, 529), whole];
    expect(await Promise.all(answers.map(leftAfter))).toEqual([4, 4, 5, 5]);
  });
});

describe("the end of a run", () => {
  const TIMED_OUT = timedOut(60_000);

  test.each([
    [401, `Incorrect key: ${KEY}`, "The key for trials was refused"],
    [400, `API key not valid: ${KEY}`, "The key for trials was refused"],
    [404, `No such model for ${KEY}`, "answered 404"],
  ])("a %i that every run would get is thrown, and the key is shown to nobody", async (status, message, said) => {
    const { ask, ending } = await open([answering({ error: { message } }, status)]);
    expect((await ask(MESSAGES)).body).not.toContain(KEY);
    expect(ending).toThrow(said);
    expect(ending).not.toThrow(KEY);
  });

  test.each([
    ["answered 529: Overloaded", answering({ error: { message: "Overloaded" } }, 529)],
    ["failed: Overloaded", answering(events({ type: "error", error: { message: "Overloaded" } }))],
    ["did not answer", (response) => response.destroy()],
    ["broke off", (response) => response.write("{", () => response.destroy())],
  ])("an endpoint that %s is a crash however the agent ends, unless it recovers", async (said, failure) => {
    const { ask, ending } = await open([TEN_CENTS, failure, TEN_CENTS]);
    await ask(MESSAGES);
    await Promise.allSettled([ask(MESSAGES)]);
    for (const outcome of [TIMED_OUT, { ran: true, exitCode: 0, output: "" }])
      expect(ending(outcome)).toEqual({ status: "crashed", reason: expect.stringContaining(said) });
    await ask(MESSAGES);
    expect(ending(TIMED_OUT)).toEqual({ status: "cut_off" });
  });

  test("a reply that is cut short is paid for", async () => {
    const begin = (response) =>
      response
        .writeHead(200, { "content-type": "text/event-stream" })
        .write(events({ message: { usage: { input_tokens: 100 } } }));
    const { gateway, send, ending } = await open([begin]);
    await once(
      (await send(MESSAGES)).on("error", () => undefined),
      "data",
    );
    await gateway.close();
    expect(gateway.meter.usd).toBe(0.1);
    expect(ending(TIMED_OUT)).toEqual({ status: "cut_off" });
  });

  test("time spent waiting for an endpoint that never answers is not the agent's doing", async () => {
    const { gateway, model, ask, ending } = await open([() => undefined]);
    const asked = Promise.allSettled([ask(MESSAGES)]);
    await once(model, "request");
    await Promise.all([gateway.close(), asked]);
    expect(ending(TIMED_OUT)).toEqual({ status: "crashed", reason: "the model's endpoint stopped answering" });
  });

  test.each([
    [undefined, "", "FLYWHEEL_TRIAL_KEY is not set"],
    [undefined, "two words", "holds a space"],
    ["localhost:8080", KEY, "not a plain http"],
    ["http://me:pw@localhost", KEY, "not a plain http"],
  ])("the address %s with the key '%s' is refused before any run", (address, key, said) => {
    expect(() =>
      upstreamOf(address, "anthropic", { env: { FLYWHEEL_TRIAL_KEY: key, ANTHROPIC_API_KEY: KEY } }),
    ).toThrow(said);
  });
});
