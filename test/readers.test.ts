import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { claudeRecords, fails, ok, PYTHON_MISTAKE, prompt, toJsonl, tool } from "./support/transcripts.js";
import { createWorld } from "./support/world.js";

const statuses = (flywheel) => [...flywheel.calls()].map(({ status }) => status);
const prompts = (flywheel) => [...flywheel.episodes()].map((episode) => episode.prompt);

describe("Claude Code", () => {
  async function harvestRecords(...files) {
    const world = createWorld();
    for (const [index, records] of files.entries())
      world.write(join(world.home, `.claude/projects/p/${index}.jsonl`), toJsonl(records));
    return world.harvested();
  }
  const records = (steps, options = {}) => claudeRecords({ session: "s", steps, ...options });

  test("text that nobody typed as a request starts no episode", async () => {
    const noise = ["<local-command-stdout>x</local-command-stdout>", "<task-notification>done</task-notification>"];
    const steps = [
      prompt("/clear"),
      prompt("First"),
      ok("a"),
      ...noise.map(prompt),
      ok("b"),
      prompt("Second"),
      ok("c"),
    ];
    const all = records(steps);
    all.splice(4, 0, { ...all[0], uuid: "meta", isMeta: true }, { ...all[0], uuid: "summary", isCompactSummary: true });
    expect(prompts(await harvestRecords(all))).toEqual(["First", "Second"]);
  });

  test("records that share a promptId are one episode", async () => {
    const all = records([prompt("Review"), ok("a"), prompt("expanded skill"), ok("b")], { extra: { promptId: "p1" } });
    expect(prompts(await harvestRecords(all))).toEqual(["Review"]);
  });

  test("a prompt is found behind the editor's own block, and a transcript may start in mid-turn", async () => {
    const blocks = ["<ide_opened_file>a</ide_opened_file>", "Fix it"].map((text) => ({ type: "text", text }));
    expect(prompts(await harvestRecords(records([ok("a"), prompt(blocks), ok("b")]).slice(1)))).toEqual(["", "Fix it"]);
  });

  test("a result may come before its call, or never", async () => {
    const [start, call, result, unanswered] = records(PYTHON_MISTAKE);
    expect(statuses(await harvestRecords([start, result, call, unanswered]))).toEqual(["failed", "unknown"]);
  });

  test("refusals, interruptions and cancelled siblings are excused", async () => {
    const steps = [
      tool("Bash", { command: "rm -r x" }, "The user doesn't want to proceed with this tool use."),
      tool("Read", { file_path: "/a" }, "Sibling tool call errored"),
      fails("make", "[Request interrupted by user for tool use]", 137),
    ];
    expect(statuses(await harvestRecords(records(steps)))).toEqual(["excused", "excused", "excused"]);
  });

  test("an error with no exit code, and a time-out that is not flagged, are failures", async () => {
    const all = records([
      tool("Bash", { command: "jq ." }, "bash: jq: command not found"),
      ok("make watch", "moved to the background"),
    ]);
    all.at(-1).toolUseResult = { timedOutAfterMs: 1000 };
    expect([...(await harvestRecords(all)).calls()].map((call) => call.class)).toEqual([
      "command_not_found",
      "timeout",
    ]);
  });

  test("a subagent counts once, under its parent's session and project", async () => {
    const subagent = records(PYTHON_MISTAKE, { cwd: "/work/app/sub", extra: { isSidechain: true, agentId: "a1" } });
    const mirror = {
      type: "progress",
      sessionId: "s",
      uuid: "m",
      data: { type: "agent_progress", message: subagent[1] },
    };
    const warmUp = records([prompt("Warmup"), ok("x")], { extra: { isSidechain: true, agentId: "a2" } }).slice(0, 2);
    warmUp[1].message.content = [{ type: "text", text: "Ready" }];
    const flywheel = await harvestRecords(subagent, [...records([ok("ls")]), mirror], warmUp);
    expect(
      [...flywheel.episodes()].map(({ session, subagent, project }) => [session, subagent, project]).sort(),
    ).toEqual([
      ["s", null, "/work/app"],
      ["s", "a1", "/work/app"],
    ]);
    expect(flywheel.clusters()).toMatchObject([{ calls: 1, sessions: 1 }]);
  });

  test("a fork's copied history counts once", async () => {
    const parent = records(PYTHON_MISTAKE);
    const fork = [
      ...parent.map((record) => ({ ...record, sessionId: "fork" })),
      ...records([ok("ls")], { session: "fork", start: "2026-04-01" }),
    ];
    const flywheel = await harvestRecords(parent, fork);
    expect([...flywheel.calls()].map(({ session }) => session)).toEqual(["s", "s", "fork"]);
  });

  test("usage that repeats over one message's records counts once, at its largest", async () => {
    const all = records(PYTHON_MISTAKE);
    const early = structuredClone(all[3]);
    Object.assign(early.message, {
      content: [{ type: "text", text: "Retrying" }],
      usage: { input_tokens: 300, output_tokens: 1 },
    });
    expect((await harvestRecords(all.toSpliced(3, 0, early))).clusters()[0].detour.tokens).toBe(400);
  });
});

describe("Codex", () => {
  const NOT_FOUND = "bash: jq: command not found";
  const call = (name, args) => ({ type: "function_call", name, arguments: JSON.stringify(args) });
  const script = (input) => ({ type: "custom_tool_call", name: "exec", input });
  const completed = (text) =>
    ["Script completed\nWall time 1 seconds\nOutput:\n", text].map((each) => ({ type: "input_text", text: each }));
  const execution = (id, command, exit_code, aggregated_output) => ({
    type: "CommandExecution",
    id,
    command: ["/bin/bash", "-lc", command],
    exit_code,
    aggregated_output,
  });
  async function harvestSteps(steps) {
    const world = createWorld();
    world.codex(steps);
    return [...(await world.harvested()).calls()];
  }

  test.each([
    [
      "shell",
      {
        call: call("shell", { command: ["bash", "-lc", "jq ."] }),
        raw: JSON.stringify({ output: NOT_FOUND, metadata: { exit_code: 127 } }),
      },
    ],
    [
      "shell_command",
      {
        call: call("shell_command", { command: "jq ." }),
        raw: `Exit code: 127\nWall time: 0 seconds\nOutput:\n${NOT_FOUND}`,
      },
    ],
    ["exec_command", fails("jq .", NOT_FOUND, 127)],
    [
      "a script that prints the result",
      {
        call: script("text(await tools.exec_command({cmd: `jq .`}))"),
        raw: completed(JSON.stringify({ exit_code: 127, output: NOT_FOUND })),
      },
    ],
    [
      "a script that prints nothing",
      {
        call: script('await tools.exec_command({"cmd": "jq ."})'),
        items: [execution("exec-1", "jq .", 127, NOT_FOUND)],
        raw: completed(""),
      },
    ],
  ])("reads the exit code of %s", async (_form, step) => {
    expect(await harvestSteps([step])).toMatchObject([{ input: "jq .", exitCode: 127, class: "command_not_found" }]);
  });

  test("each command of a script that runs several is a call", async () => {
    const code = 'for (const cmd of ["ls", "jq ."]) await tools.exec_command({cmd})';
    const items = [execution("exec-1", "ls", 0, ""), execution("exec-2", "jq .", 127, NOT_FOUND)];
    const calls = await harvestSteps([{ call: script(code), items, raw: completed("") }]);
    expect(calls.map(({ input, status }) => [input, status])).toEqual([
      [null, "ok"],
      ["ls", "ok"],
      ["jq .", "failed"],
    ]);
  });

  test("an exit that arrives on a later poll belongs to the command, with all its output", async () => {
    const calls = await harvestSteps([
      {
        command: "go test",
        raw: "Wall time: 1\nProcess running with session ID 7\nOutput:\n--- FAIL: TestA (0.00s)\n",
      },
      { call: call("write_stdin", { session_id: 7 }), exit: 1, output: "" },
    ]);
    expect(calls).toMatchObject([
      { status: "failed", class: "test_failure" },
      { tool: "write_stdin", status: "ok" },
    ]);
  });

  test("a header quoted in the output is not Codex's", async () => {
    expect(await harvestSteps([ok("cat log", "Process exited with code 1")])).toMatchObject([{ status: "ok" }]);
  });

  test("an aborted call is excused, and a failed patch joins Claude Code's failed edits", async () => {
    const world = createWorld();
    const patch = { type: "custom_tool_call", name: "apply_patch", input: "*** Begin Patch\n*** Update File: a.ts\n" };
    world.claude([tool("Edit", { file_path: "/a.ts" }, "String to replace not found in file.")]);
    world.codex([
      { command: "make", raw: "aborted by user after 2s" },
      { call: patch, raw: "apply_patch verification failed: Failed to find expected lines" },
    ]);
    const flywheel = await world.harvested();
    expect(statuses(flywheel)).toEqual(["failed", "excused", "failed"]);
    expect(flywheel.clusters()).toMatchObject([{ class: "edit_no_match", agents: ["claude-code", "codex"] }]);
  });

  test("a subagent belongs to its parent's session, and a prompt written in two forms is one episode", async () => {
    const world = createWorld();
    const again = {
      record: ["event_msg", { type: "item_completed", item: { type: "UserMessage", content: [{ text: "Help" }] } }],
    };
    world.codex([prompt("Help"), again, ok("ls")], {
      session: "child",
      meta: { source: { subagent: { thread_spawn: { parent_thread_id: "parent" } } } },
    });
    expect([...(await world.harvested()).episodes()]).toMatchObject([
      { session: "parent", subagent: "child", prompt: "Help" },
    ]);
  });
});
