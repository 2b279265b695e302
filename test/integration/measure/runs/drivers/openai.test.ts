import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { describe, expect, it, onTestFinished } from "vitest";
import { commandIn } from "../../../../../src/measure/runs/drivers/openai.js";
import { runAgent } from "../../../../support/agent-runs.js";

const USAGE = { prompt_tokens: 100, prompt_tokens_details: { cached_tokens: 60 }, completion_tokens: 10 };
const check = { command: "grep -qx hello out.txt", files: [] };
const says = (content) => ({ role: "assistant", content });
const call = (id, text) => ({ id, type: "function", function: { name: "shell", arguments: text } });
const calls = (command) => ({ role: "assistant", tool_calls: [call("c1", JSON.stringify({ command }))] });

/** Runs the driver against a server that gives these replies in turn. One with a `status` is an error. */
async function runWith(replies, { agent, env, ...job } = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, key: request.headers.authorization, ...(await json(request)) });
    const { status = 200, ...message } = replies[requests.length - 1] ?? replies.at(-1);
    const body = status === 200 ? { choices: [{ message }], usage: USAGE } : { error: message };
    response.writeHead(status).end(JSON.stringify(body));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  const baseUrl = `http://127.0.0.1:${server.address().port}/v1`;
  const whole = { agent: { driver: "openai", model: "m", baseUrl, ...agent }, task: { check }, ...job };
  return { result: await runAgent(whole, { env }), requests };
}

describe("the openai driver", () => {
  it("lets a model without tool calls finish in one reply, with the delivered notes and a seed", async () => {
    const delivery = { files: [{ path: "AGENTS.md", text: "- Be brief.\n" }], watchFor: ["Be brief.", "Be long."] };
    const { result, requests } = await runWith([says("echo hello > out.txt")], {
      delivery,
      env: { FLYWHEEL_TRIAL_KEY: "" },
    });
    expect(result).toMatchObject({ status: "finished", check: { passed: true }, seen: ["Be brief."] });
    expect(result.usage).toMatchObject({ tokens: { input: 40, cached: 60, output: 10 }, usd: null });
    expect(requests).toMatchObject([{ url: "/v1/chat/completions", key: undefined, seed: expect.any(Number) }]);
    expect(requests[0].messages.at(-1).content).toBe("Rules:\n- Be brief.\n\nTask: Say hello.");
    expect(JSON.stringify(requests)).not.toContain(check.command);
  });

  it("answers tool calls until the model stops, and runs nothing of its last words", async () => {
    const garbled = { role: "assistant", tool_calls: [call("c2", "{oops")] };
    const replies = [calls("greet"), garbled, calls("echo hello > out.txt"), says("rm out.txt")];
    const agent = { price: { input: 1000, cached: 100, output: 2000 } };
    const { result, requests } = await runWith(replies, { agent, env: { FLYWHEEL_TRIAL_KEY: "made-up" } });
    expect(result.check.passed).toBe(true);
    expect(result.calls.map(({ failure }) => failure?.diagnosis.class)).toEqual(["command_not_found", undefined]);
    expect(result.usage.usd).toBeCloseTo(4 * 0.066);
    expect(requests[0].key).toBe("Bearer made-up");
    expect(requests.slice(1, 3).map(({ messages }) => messages.at(-1))).toEqual([
      { role: "tool", tool_call_id: "c1", content: expect.stringMatching(/not found\n\[exit code 127\]$/) },
      { role: "tool", tool_call_id: "c2", content: expect.stringContaining("only tool is shell") },
    ]);
  });

  it("does without tools where the server refuses them, and goes on after a block of code", async () => {
    const refusal = { status: 400, message: "m does not support tools" };
    const replies = [refusal, says("First:\n```sh\necho hello | tee out.txt\n```"), says("DONE")];
    const { result, requests } = await runWith(replies);
    expect(result).toMatchObject({ status: "finished", check: { passed: true }, calls: [{ exitCode: 0 }] });
    expect(requests.map((request) => "tools" in request)).toEqual([true, false, false]);
    expect(requests[2].messages.at(-1).content).toContain("hello\n[exit code 0]");
  });

  it("goes on from steps that were already taken", async () => {
    const after = [{ kind: "shell", input: "echo hello | tee a", verbatim: true, exitCode: 0, output: "hello" }];
    const { result, requests } = await runWith([says("mv a out.txt")], { after });
    expect(requests[0].messages.at(-1).content).toContain("$ echo hello | tee a\nhello\n[exit code 0]");
    expect(result).toMatchObject({ check: { passed: true }, calls: [{ input: "mv a out.txt" }] });
  });

  it("stops at its turns, and before a reply that its money would not cover", async () => {
    expect((await runWith([calls("true")], { limits: { turns: 2 } })).result.status).toBe("cut_off");
    const agent = { price: { input: 0, cached: 0, output: 1_000 } };
    const { result, requests } = await runWith([calls("true")], { agent, limits: { usd: 1.0395 } });
    expect(result).toMatchObject({ status: "crashed", usage: { usd: 0.02 } });
    expect(requests.map(({ max_tokens }) => max_tokens)).toEqual([1039, 1029]);
  });

  it("tries again after a passing fault, and counts a lasting one as a crash that was paid for", async () => {
    const replies = [{ status: 503, message: "busy" }, calls("true"), { status: 400, message: "too long" }];
    const { result } = await runWith(replies);
    expect(result).toMatchObject({ status: "crashed", usage: { tokens: { output: 10 } } });
    expect(result.reason).toMatch(/answered 400\. too long/);
  });

  it("ends the experiment on a wrong key, without repeating it, and without a model", async () => {
    const refused = runWith([{ status: 401, message: "bad key made-up" }], { env: { FLYWHEEL_TRIAL_KEY: "made-up" } });
    await expect(refused).rejects.toMatchObject({ message: expect.stringMatching(/401\. bad key \[REDACTED\]$/) });
    await expect(runWith([], { agent: { model: undefined } })).rejects.toThrow(/needs a model/);
  });

  it.each([
    ["`ls -a`", "ls -a"],
    ["$ ls", "ls"],
    ["LANG=C ls", "LANG=C ls"],
    ["<think>rm a</think>\nls", "ls"],
    ["```bash\nls\npwd", "ls\npwd"],
    ["It prints:\n```json\n{}\n```\nSo:\n```sh\nls\n```", "ls"],
    ["1. List them:\n```sh\nls\n```", "ls"],
    ["cat > a.md <<'E'\n```sh\nls\n```\nE", "cat > a.md <<'E'\n```sh\nls\n```\nE"],
    ["I cannot do that.", undefined],
    ["done.", undefined],
    [null, undefined],
  ])("reads the reply %j", (content, command) => {
    expect(commandIn({ content })?.command).toBe(command);
  });
});
