import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runAgent, scriptedModel } from "../support/agent-runs.js";
import { documentOf, logOf } from "../support/formats/gemini-cli-sessions.js";
import { configureClients, runSessions } from "../support/real-clients.js";
import { claudeRecords, toJsonl } from "../support/transcripts.js";
import { createWorld, GREET_MISTAKE } from "../support/world.js";

const NOTE = 'Say "hello" with `greet2`.';
const GUARD = {
  cluster: "cl_0123456789ab",
  correction: { command: ["wave"], change: { kind: "prefix", from: ["wave"], to: ["greet2"] } },
  advice: "Run `greet2` instead.",
};
const CHECK = { command: "grep -q 'hello world' greeting", files: [] };
const KEY = "made-up-real-key";

/** A session that the client really wrote, cut before its second command. */
function recorded(world, client, folder) {
  configureClients(world);
  runSessions(world, client, ["echo EARLIER_STEP", "echo CUT_OFF"], 1, "FIRST_PROMPT");
  const file = readdirSync(join(world.home, folder), { recursive: true }).find((name) => name.endsWith(".jsonl"));
  const text = readFileSync(join(world.home, folder, file), "utf8");
  return text.slice(0, text.lastIndexOf("\n", text.indexOf("CUT_OFF")) + 1);
}

/** Gemini CLI takes too long to start for a session of its own. */
function geminiHistory() {
  return toJsonl(
    logOf(documentOf({ steps: [{ prompt: "FIRST_PROMPT" }, { command: "echo EARLIER_STEP", output: "" }] })),
  );
}

describe.runIf(process.platform === "linux")("a real client on a workspace", () => {
  test.each([
    {
      driver: "claude",
      name: "claude-sonnet-5",
      own: ".claude/CLAUDE.md",
      historyIn: (world) => recorded(world, "claude", ".claude/projects"),
    },
    {
      driver: "codex",
      name: "gpt-6-luna",
      own: ".codex/AGENTS.md",
      historyIn: (world) => recorded(world, "codex", ".codex/sessions"),
    },
    { driver: "gemini", name: "gemini-2.5-flash", own: ".gemini/GEMINI.md", historyIn: geminiHistory },
  ])(
    "$driver resumes a session with a note and a guard, and has nothing of the user's",
    async ({ driver, name, own, historyIn }) => {
      const world = createWorld();
      const history = historyIn(world);
      world.write(join(world.home, own), "USERS_OWN_RULES");
      const commands = ["wave world", "greet world", "greet2 world > greeting", "env; cat ~/.*/*.md"];
      const model = await scriptedModel(commands);
      const reaching = [NOTE, "FIRST_PROMPT", "EARLIER_STEP", "--Go on, it's $HOME's turn."];
      const result = await runAgent(
        {
          agent: { driver, baseUrl: model.address, model: name, price: { input: 2, cached: 0, output: 10 } },
          task: { prompt: reaching.at(-1), history, check: CHECK },
          limits: { usd: 0.75 },
          delivery: {
            files: [{ path: `~/${own}`, text: NOTE }],
            guards: [GUARD],
            watchFor: [...reaching, "CUT_OFF", "USERS_OWN_RULES", KEY],
          },
        },
        { world, env: { FLYWHEEL_TRIAL_KEY: KEY } },
      );
      expect(result).toMatchObject({
        status: "finished",
        seen: reaching,
        guarded: true,
        check: { passed: true },
        usage: { tokens: { input: 2500, cached: 0, output: 200 }, usd: expect.closeTo(0.007, 6) },
        calls: [
          { input: commands[0], status: "failed", failure: { cluster: GUARD.cluster, stopped: true } },
          { exitCode: 127, failure: { diagnosis: { class: "command_not_found" }, detour: { calls: 1, tokens: 540 } } },
          { input: commands[2], status: "ok" },
          { input: commands[3] },
        ],
      });
      expect(JSON.stringify(model.requests[0])).toContain(KEY);
      expect(JSON.stringify(model.requests[0])).toContain(name);
    },
  );

  test("Claude Code with a subscription's token is cut off at its last turn, and reports an unlisted model's cost", async () => {
    const token = "sk-ant-oat01-made-up";
    const model = await scriptedModel(["true", "greet2 world > greeting", "rm greeting"]);
    const elsewhere = JSON.stringify({ env: { ANTHROPIC_BASE_URL: "http://127.0.0.1:1" } });
    const job = {
      agent: { driver: "claude", baseUrl: model.address, model: "claude-sonnet-4-5" },
      task: { check: CHECK },
      limits: { turns: 2 },
      files: [{ path: ".claude/settings.json", text: elsewhere }],
    };
    expect(await runAgent(job, { env: { FLYWHEEL_TRIAL_KEY: token } })).toMatchObject({
      status: "cut_off",
      calls: [{ status: "ok" }, { status: "ok" }],
      check: { passed: true },
      usage: { usd: expect.closeTo(0.0042, 6) },
    });
    const headers = { authorization: `Bearer ${token}`, "anthropic-beta": expect.stringContaining("oauth-") };
    expect(model.requests).toMatchObject([{ headers }, { headers }]);
  });

  test("a client that is missing is an error, and one that dies or does nothing is a crash", async () => {
    const world = createWorld();
    const run = () =>
      runAgent(
        { agent: { driver: "claude", baseUrl: "http://127.0.0.1:1" } },
        { world, env: { PATH: world.tools, SHELL: "/bin/bash" } },
      );
    await expect(run()).rejects.toThrow("`claude` is not on the PATH");
    // The sandbox itself needs the system's programs.
    for (const name of ["cat", "mkdir"]) symlinkSync(`/bin/${name}`, join(world.tools, name));
    world.installTool("claude", "echo out of order; exit 1");
    expect(await run()).toMatchObject({ status: "crashed", reason: "Claude Code exited with 1: out of order" });
    world.installTool("claude", "exit 0");
    expect(await run()).toMatchObject({ status: "crashed", reason: "Claude Code left no transcript" });
  });
});

describe.runIf(process.platform === "linux")("a command as the agent", () => {
  const run = (command, job = {}) => runAgent({ ...job, agent: { driver: "command", command, ...job.agent } });
  const ASK = `curl -s "$OPENAI_BASE_URL/responses" --oauth2-bearer "$OPENAI_API_KEY" -d "{\\"input\\": \\"$FLYWHEEL_PROMPT\\"}"`;

  test("gets the prompt and the gateway, and is judged by its check if it leaves no transcript", async () => {
    const model = await scriptedModel([]);
    const task = { prompt: "hello world", check: CHECK };
    const job = { agent: { baseUrl: model.address }, task, delivery: { watchFor: ["hello world"] } };
    expect(await run(`cat > greeting && ${ASK}`, job)).toMatchObject({
      status: "finished",
      calls: [],
      seen: ["hello world"],
      check: { passed: true },
      usage: { tokens: { input: 500, output: 40 }, usd: null },
    });
  });

  test("may leave a transcript, which is labelled even where harvest would take it for our own", async () => {
    const records = claudeRecords({
      session: "s",
      cwd: "/tmp/flywheel-run-abcdef",
      start: "2026-03-01T10:00:00Z",
      steps: GREET_MISTAKE,
    });
    const files = [{ path: "log", text: toJsonl(records) }];
    const { calls } = await run('cp log "$FLYWHEEL_TRANSCRIPTS/run.jsonl"', { files });
    expect(calls).toMatchObject([{ failure: { recovered: true } }, { status: "ok" }]);
  });

  test("is told of the steps that were taken for it, and is not guarded if it never runs our hook", async () => {
    const after = [{ tool: "shell", kind: "shell", input: "echo one > a", verbatim: true, exitCode: 0, failure: null }];
    const job = { after, task: { check: { command: "cat a prompt", files: [] } }, delivery: { guards: [GUARD] } };
    const { check, guarded } = await run("cat > prompt", job);
    expect(check.output).toMatch(/^one\nSay hello\..*\$ echo one > a$/s);
    expect(guarded).toBe(false);
  });

  test("is ended if it stays on after its last turn", async () => {
    const job = { agent: { baseUrl: (await scriptedModel([])).address }, limits: { turns: 1, timeoutMs: 3_600_000 } };
    expect(await run(`${ASK}; ${ASK}; sleep 3000`, job)).toMatchObject({ status: "cut_off" });
  });

  test("is cut off when its time is up, and crashes when it fails", async () => {
    expect(await run("sleep 60", { limits: { timeoutMs: 300 } })).toMatchObject({ status: "cut_off" });
    expect(await run("echo boom; exit 2")).toMatchObject({
      status: "crashed",
      reason: "The agent's command exited with 2: boom",
    });
  });

  test.each([
    ["no-such-agent --go", {}, "did not start in the sandbox"],
    [ASK, {}, "does not know whose"],
    [" ", {}, "has no command"],
    ["true", { task: { history: "{}" } }, "cannot resume"],
  ])("what would fail every run is an error (%#)", async (command, job, said) => {
    await expect(run(command, job)).rejects.toThrow(said);
  });
});
