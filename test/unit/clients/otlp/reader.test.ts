import { describe, expect, test } from "vitest";
import {
  asJaeger,
  asLines,
  asOtlp,
  asTempo,
  chat,
  command,
  execute,
  input,
  invoke,
  ROOT,
  says,
  span,
  usage,
} from "../../../support/formats/otlp.js";
import { harvested } from "../../../support/harvested.js";

const MISSING = "bash: tox: command not found";
const conversation = (id) => ({ "gen_ai.conversation.id": id });
const asks = (line, id = "call_0") => ({
  role: "assistant",
  parts: [{ type: "tool_call", id, name: "bash", arguments: { command: line } }],
});
const answers = (response, id = "call_0") => ({ role: "tool", parts: [{ type: "tool_call_response", id, response }] });
const output = (message) => ({ "gen_ai.output.messages": JSON.stringify([message]) });
const BARE_TOOL = { "gen_ai.tool.name": "bash", "gen_ai.tool.call.id": "call_0" };

async function lineByLine(spans) {
  let result = await harvested({ "a.jsonl": "" });
  for (const index of spans.keys()) result = await result.again({ "a.jsonl": asLines(spans.slice(0, index + 1)) });
  return result;
}

describe.each([
  ["in one export", (spans) => harvested({ "a.json": asOtlp(spans) })],
  ["harvested line by line", lineByLine],
])("OpenTelemetry spans %s", (_how, harvest) => {
  test("the root, which comes last, gives the prompt, the session and the start", async () => {
    const { episodes } = await harvest([
      chat(1, 2, input(says("Context: none. Fix it"))),
      execute(2, 3, { ...command("ls", 0, "a"), "process.working_directory": "/work/app" }),
      invoke(0, 4, { ...input(says("Earlier"), says("Fix it")), ...conversation("c") }, ROOT),
    ]);
    expect(episodes).toMatchObject([
      { prompt: "Fix it", session: "c", project: "/work/app", startedAt: "2026-03-01T10:00:00.000Z" },
    ]);
  });

  test("interleaved traces keep their own calls, though the ids are the same", async () => {
    const { calls, sessions } = await harvest([
      chat(1, 2, output(asks("tox")), { trace: "a" }),
      chat(2, 3, output(asks("ls")), { trace: "b" }),
      execute(3, 4, { ...BARE_TOOL, "process.exit.code": 127 }, { trace: "a", error: MISSING }),
      execute(4, 5, { ...BARE_TOOL, "process.exit.code": 0 }, { trace: "b" }),
      ...["a", "b"].map((trace) => span(0, 6, {}, { trace, ...ROOT })),
    ]);
    expect(calls).toMatchObject([
      { input: "tox", class: "command_not_found" },
      { input: "ls", status: "ok" },
    ]);
    expect(sessions).toEqual([expect.stringMatching(/^[\da-f]{32}$/), expect.stringMatching(/^[\da-f]{32}$/)]);
  });

  test("two conversations in one trace are two sessions", async () => {
    const turn = (at, id) => [
      execute(at + 1, at + 2, command("ls", 0, "a"), { parent: id }),
      invoke(at, at + 3, { ...conversation(id), ...input(says(id)) }, { id, parent: null }),
    ];
    const { episodes, calls } = await harvest([...turn(0, "a"), ...turn(10, "b")]);
    expect(episodes).toMatchObject([
      { session: "a", prompt: "a" },
      { session: "b", prompt: "b" },
    ]);
    expect(calls.map(({ session }) => session)).toEqual(["a", "b"]);
  });

  test("a subagent's work is part of its parent's episode, and no total is added to its parts", async () => {
    const { episodes, tokens } = await harvest([
      chat(1, 2, { ...usage(), ...conversation("c"), ...input(says("Fix it")) }),
      chat(4, 5, { ...usage(), ...conversation("own"), ...input(says("Look")) }, { parent: "sub" }),
      invoke(3, 6, { ...usage(), ...input(says("Look")) }, { id: "sub" }),
      chat(7, 8, usage()),
      invoke(0, 9, usage(3), ROOT),
    ]);
    expect(episodes).toMatchObject([{ session: "c", prompt: "Fix it" }]);
    expect(tokens).toEqual({ input: 900, cached: 27_000, output: 300 });
  });

  test.each([
    ["an agent that comes first", [invoke(0, 9, usage(), ROOT), chat(1, 2, usage())]],
    ["an agent with no children", [invoke(0, 9, usage(), ROOT)]],
    ["an agent above a missing span", [chat(1, 2, usage(), { parent: "lost" }), invoke(0, 9, usage(), ROOT)]],
    [
      "a request that two libraries trace",
      [chat(2, 3, usage(), { parent: "http" }), span(1, 4, {}, { id: "http" }), chat(0, 5, usage(), ROOT)],
    ],
  ])("the tokens of %s count once", async (_what, spans) => {
    expect((await harvest(spans)).tokens.output).toBe(100);
  });

  test("a call that is asked for, run, answered and exported twice is one call", async () => {
    const spans = [
      chat(1, 2, { ...output(asks("tox")), ...usage() }),
      execute(2, 3, { "gen_ai.tool.name": "bash", "process.exit.code": 127 }),
      chat(3, 4, input(says("Fix it"), asks("tox"), answers(MISSING))),
    ];
    const { calls, tokens } = await harvest([...spans, ...spans]);
    expect(calls).toMatchObject([{ id: "call_0", input: "tox", exitCode: 127, class: "command_not_found" }]);
    expect(tokens.output).toBe(100);
  });

  test("requests that are each a trace of their own make one episode", async () => {
    const history = [says("Fix it"), asks("tox"), answers(`Exit code 127\n${MISSING}`), asks("ls"), answers("a")];
    const request = (at, more) =>
      chat(at, at + 1, { ...input(...history.slice(0, at + 1)), ...more }, { trace: `${at}`, ...ROOT });
    const { statuses, prompts } = await harvest([
      request(0, output(history[1])),
      request(2, output(history[3])),
      request(4, {}),
    ]);
    expect(statuses).toEqual(["failed", "ok"]);
    expect(prompts).toEqual(["Fix it"]);
  });

  test("the old indexed and renamed attributes are read", async () => {
    const opening = { "gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "Fix it" };
    const request = (prefix) => ({
      [`${prefix}.role`]: "assistant",
      [`${prefix}.tool_calls.0.id`]: "call_0",
      [`${prefix}.tool_calls.0.name`]: "bash",
      [`${prefix}.tool_calls.0.arguments`]: '{"command": "tox"}',
    });
    const response = {
      "gen_ai.prompt.10.role": "tool",
      "gen_ai.prompt.10.tool_call_id": "call_0",
      "gen_ai.prompt.10.content": MISSING,
    };
    const counts = { "gen_ai.usage.prompt_tokens": 30, "gen_ai.usage.completion_tokens": 7 };
    const { calls, prompts, tokens } = await harvest([
      span(1, 2, { ...opening, ...request("gen_ai.completion.0"), ...counts }),
      span(3, 4, {
        ...opening,
        ...response,
        ...request("gen_ai.prompt.9"),
        ...counts,
        "gen_ai.usage.output_tokens": 7,
      }),
    ]);
    expect(calls).toMatchObject([{ input: "tox", class: "command_not_found" }]);
    expect(prompts).toEqual(["Fix it"]);
    expect(tokens).toEqual({ input: 60, cached: 0, output: 14 });
  });
});

describe("OpenTelemetry", () => {
  const harvest = (spans) => harvested({ "a.jsonl": asLines(spans) });

  test.each([
    ["Tempo", asTempo],
    ["Jaeger", asJaeger],
    ["Tempo's newer API", (spans) => ({ trace: asOtlp(spans) })],
  ])("an error status fails a call from %s, and it is the same call in OTLP", async (_name, envelope) => {
    const spans = [execute(1, 2, { "gen_ai.tool.name": "fetch" }, { error: "no such page" })];
    const first = await harvested({ "a.json": envelope(spans) });
    expect(first.calls).toMatchObject([{ tool: "fetch", status: "failed", message: "no such page" }]);
    expect((await first.again({ "b.json": asOtlp(spans) })).calls).toEqual(first.calls);
  });

  test.each([
    ["ValueError", { status: "failed", message: "bad page" }],
    ["ConnectionAbortedError", { status: "failed" }],
    ["timeout", { status: "failed", class: "timeout" }],
    ["asyncio.CancelledError", { status: "excused" }],
    ["user_rejected", { status: "excused" }],
  ])("judges a tool whose error.type is %s", async (type, call) => {
    const events = [{ "exception.message": "bad page" }];
    const { calls } = await harvest([execute(1, 2, { "gen_ai.tool.name": "fetch", "error.type": type }, { events })]);
    expect(calls).toMatchObject([call]);
  });

  test("attributes may be structured, and a tool with an exit code is a shell", async () => {
    const { calls, prompts } = await harvest([
      chat(0, 1, { "gen_ai.input.messages": [says("Fix it")] }),
      execute(1, 2, {
        "gen_ai.tool.name": "sandbox",
        "gen_ai.tool.call.arguments": { command: ["tox", "-e", "py"] },
        "gen_ai.tool.call.result": { content: [{ type: "text", text: MISSING }] },
        "process.exit.code": 127,
      }),
    ]);
    expect(calls).toMatchObject([{ tool: "sandbox", input: "tox -e py", class: "command_not_found" }]);
    expect(prompts).toEqual(["Fix it"]);
  });

  test("a request that failed is no answer, and embeddings are no work", async () => {
    const embeddings = span(2, 3, { "gen_ai.operation.name": "embeddings", ...usage() });
    const { episodes, report } = await harvest([chat(0, 1, input(says("Fix it")), { error: "429" }), embeddings]);
    expect(episodes).toEqual([]);
    expect(report).toMatchObject({ unrecognised: [], unknownRecords: [] });
  });

  test("spans with no GenAI are reported as unread, until some arrives", async () => {
    const http = span(0, 1, { "http.request.method": "GET" });
    const before = await harvest([http]);
    expect(before.report.unrecognised).toEqual([expect.stringMatching(/a\.jsonl$/)]);
    const lines = asLines([http, chat(1, 2), span(2, 3, { "gen_ai.operation.name": "dream" })]);
    const { report, episodes } = await before.again({ "a.jsonl": `${lines}{"resourceMetrics":[]}\n` });
    expect(report).toMatchObject({ unrecognised: [], unknownRecords: [{ type: "dream" }] });
    expect(episodes).toHaveLength(1);
  });
});
