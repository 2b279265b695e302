import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { codexRecords, fails, ok, PYTHON_MISTAKE, prompt, toJsonl, tool } from "../../../support/transcripts.js";
import { contentsOf, createWorld, snapshot, tokensIn } from "../../../support/world.js";

const statuses = (flywheel) => [...flywheel.calls()].map(({ status }) => status);
const event = (type, fields = {}) => ({ record: ["event_msg", { type, ...fields }] });
const item = (type, fields = {}) => ({ record: ["response_item", { type, ...fields }] });
const running = (output) => `Wall time: 1\nProcess running with session ID 7\nOutput:\n${output}`;
const NOT_FOUND = "bash: jq: command not found";
const call = (name, args) => ({ type: "function_call", name, arguments: JSON.stringify(args) });
const script = (input) => ({ type: "custom_tool_call", name: "exec", input });
const completed = (...texts) =>
  ["Script completed\nWall time 1 seconds\nOutput:\n", ...texts].map((each) => ({ type: "input_text", text: each }));
const execution = (id, command, exit_code, aggregated_output) => ({
  type: "CommandExecution",
  id,
  command: ["/bin/bash", "-lc", command],
  exit_code,
  aggregated_output,
});
async function harvestSteps(steps, options = {}) {
  const world = createWorld();
  world.codex(steps, options);
  return [...(await world.harvested()).calls()];
}

/** Harvests rollouts in the order given. */
async function harvestRollouts(...rollouts) {
  const world = createWorld();
  for (const [index, records] of rollouts.entries())
    world.write(join(world.home, `.codex/sessions/${index}.jsonl`), toJsonl(records));
  const flywheel = world.open();
  const report = await flywheel.harvest();
  return { ...contentsOf(flywheel), tokens: tokensIn(flywheel), report };
}

describe("Codex calls", () => {
  test("a command that a hook rewrote is stored once, as it ran", async () => {
    const exists = "mkdir: cannot create directory 'made': File exists";
    const steps = [
      fails("touch made", exists, 1, { id: "call_1", items: [execution("call_1", "mkdir made", 1, exists)] }),
      {
        call: script('text(await tools.exec_command({cmd: "touch made"}))'),
        items: [execution("exec-1", "mkdir made", 1, exists)],
        raw: completed(JSON.stringify({ exit_code: 1, output: exists })),
      },
    ];
    expect(await harvestSteps(steps, { meta: { history_mode: "paginated" } })).toMatchObject([
      { input: "mkdir made", status: "failed" },
      { input: null, status: "ok" },
      { input: "mkdir made", status: "failed" },
    ]);
  });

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
    [
      "local_shell",
      {
        call: { type: "local_shell_call", action: { type: "exec", command: ["bash", "-lc", "jq ."] } },
        items: [execution("local", "jq .", 127, NOT_FOUND)],
        id: "local",
        raw: "",
      },
    ],
    [
      "a header that quotes the command",
      {
        command: "jq .",
        raw: `Command: cat <<E\nOutput:\nE\nChunk ID: 1\nWall time: 1 seconds\nProcess exited with code 127\nOutput:\n${NOT_FOUND}`,
      },
    ],
    [
      "a script that labels the exit code",
      {
        call: script(
          'const cmd = "jq ."; const r = await tools.exec_command({cmd}); text(r.output); text("exit=" + r.exit_code)',
        ),
        raw: completed(NOT_FOUND, "exit=127"),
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

  test("an exit that the model never asks for is taken from its own record, with no output twice", async () => {
    const end = {
      call_id: "slow",
      command: ["sh", "-c", "./build"],
      exit_code: 2,
      aggregated_output: "Error: no disk",
    };
    const calls = await harvestSteps([
      { id: "slow", command: "./build", raw: running("Error: no") },
      event("exec_command_end", { ...end, source: "unified_exec_interaction", exit_code: 0 }),
      event("exec_command_end", end),
      event("exec_command_end", { ...end, call_id: "the user's own", source: "user_shell" }),
    ]);
    expect(calls).toMatchObject([{ status: "failed", exitCode: 2, message: "Error: no disk" }]);
  });

  test("a command that the agent stops, or that Codex stops on leaving, is excused", async () => {
    const calls = await harvestSteps([
      { command: "npm start", raw: running("") },
      { call: call("write_stdin", { session_id: 7, chars: "\u0003" }), exit: 130, output: "^C" },
      { id: "left", command: "make watch", raw: running("") },
      event("task_complete"),
      event("item_completed", { item: execution("left", "make watch", -1, "") }),
    ]);
    expect(calls.map(({ status }) => status)).toEqual(["excused", "ok", "excused"]);
  });

  test.each([
    ["Wall time: 2.0 seconds\naborted by user", { status: "excused" }],
    ['exec_command failed for `make`: CreateProcess { message: "Rejected(\\"no\\")" }', { status: "excused" }],
    ["exec_command failed: Sandbox(Denied { output: Output { exit_code: 2 } })", { class: "permission", exitCode: 2 }],
    [
      "failed in sandbox Seatbelt with execution error: sandbox denied exec error, exit code: 1",
      { class: "permission", exitCode: 1 },
    ],
    ["Exit code: 124\nWall time: 9 seconds\nOutput:\ncommand timed out after 9000 milliseconds", { class: "timeout" }],
    ["Command blocked by PreToolUse hook: no", { class: "harness_blocked" }],
    ["failed to parse function arguments: EOF", { class: "wrong_invocation" }],
  ])("reads what Codex says in place of a result: %s", async (raw, expected) => {
    expect(await harvestSteps([{ command: "make", raw }])).toMatchObject([expected]);
  });

  test("a poll that fails is its own failure, and a call with no output has no status", async () => {
    const calls = await harvestSteps([
      { call: call("write_stdin", { session_id: 9 }), raw: "write_stdin failed: Unknown process id 9" },
      item("function_call", { name: "shell", call_id: "cut", arguments: '{"command":' }),
    ]);
    expect(calls).toMatchObject([{ class: "stale_reference" }, { status: "unknown" }]);
  });

  test("an MCP tool's failure is marked only in an event", async () => {
    const calls = await harvestSteps([
      item("function_call", { name: "fetch", call_id: "mcp", arguments: "{}" }),
      event("mcp_tool_call_end", { call_id: "mcp", result: { Ok: { isError: true } } }),
      item("function_call_output", { call_id: "mcp", output: "Wall time: 1 seconds\nOutput:\nForbidden" }),
    ]);
    expect(calls).toMatchObject([{ status: "failed", message: "Forbidden" }]);
  });
});

describe("Codex scripts that run several commands", () => {
  const BOTH =
    'const [a, b] = await Promise.all([tools.exec_command({cmd: "ls"}), tools.exec_command({cmd: "jq ."})]);';
  const outcomes = (calls) => calls.map(({ input, status, exitCode }) => `${input} ${status} ${exitCode}`);
  const results = [
    { exit_code: 0, output: "a" },
    { exit_code: 127, output: NOT_FOUND },
  ];
  const KNOWN = ["ls ok 0", "jq . failed 127"];

  test.each([
    ["each result", results.map((each) => JSON.stringify(each)), KNOWN],
    ["one object of results", [JSON.stringify({ ...results })], KNOWN],
    ["labelled exit codes", ["first (exit 0):\na", `second (exit 127):\n${NOT_FOUND}`], KNOWN],
    ["each output", ["a", NOT_FOUND], ["ls ok null", "jq . failed null"]],
    ["the outputs run together", [`a\n${NOT_FOUND}`], ["ls unknown null", "jq . unknown null"]],
  ])("give what can be known from %s", async (_what, printed, expected) => {
    const calls = await harvestSteps([{ call: script(`${BOTH} show(a.exit_code)`), raw: completed(...printed) }]);
    expect(outcomes(calls)).toEqual(["null ok null", ...expected]);
  });

  test("are followed through a wait for the script and a poll of the process", async () => {
    const calls = await harvestSteps([
      { call: script(BOTH), raw: "Script running with cell ID 3\nWall time 9 seconds\nOutput:\n" },
      { call: call("wait", { cell_id: "3" }), raw: completed("a", JSON.stringify({ session_id: 7, output: "" })) },
      { call: script("text(await tools.write_stdin({session_id: 7}))"), raw: completed(JSON.stringify(results[1])) },
    ]);
    expect(outcomes(calls).slice(1, 3)).toEqual(["ls ok null", "jq . failed 127"]);
  });

  test.each([{}, { history_mode: "paginated" }])("count once where each also has a record, with %o", async (meta) => {
    const items = [execution("exec-1", "ls", 0, ""), execution("exec-2", "jq .", 127, NOT_FOUND)];
    const calls = await harvestSteps([{ call: script(BOTH), items, raw: completed("", "") }], { meta });
    expect(outcomes(calls).slice(1)).toEqual(KNOWN);
  });

  test("are not taken apart if a command may never have run", async () => {
    const code = 'if ((await tools.exec_command({cmd: "ls"})).exit_code) await tools.exec_command({cmd: "jq ."})';
    expect(await harvestSteps([{ call: script(code), raw: completed("a", "b") }])).toHaveLength(1);
  });
});

describe("Codex threads", () => {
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

  /** A UUID of version 7. */
  const idAt = (time) =>
    Date.parse(time)
      .toString(16)
      .padStart(12, "0")
      .replace(/(.{8})(.{4})/, "$1-$2-7000-8000-000000000000");
  const spawnedBy = (parent) => ({ source: { subagent: { thread_spawn: { parent_thread_id: parent } } } });
  const [PARENT_START, FORK_START] = ["2026-03-01T10:00:00Z", "2026-03-01T11:00:00Z"];
  const [PARENT, FORK] = [PARENT_START, FORK_START].map(idAt);
  const turnAt = (time) => event("task_started", { turn_id: idAt(time) });

  /** The copy is stamped with the fork's time. `pause` is between it and the fork's own records. */
  function forked({ keep = () => true, hasTurnIds = true, pause = 0, meta = spawnedBy(PARENT) }) {
    const turn = (time) => (hasTurnIds ? [turnAt(time)] : []);
    const recordsOf = (session, start, text, steps, meta = {}) => {
      const [first, asked, ...rest] = codexRecords({
        session,
        start,
        meta,
        steps: [prompt(text), ...turn(start), ...steps],
      });
      return hasTurnIds ? [first, rest[0], asked, ...rest.slice(1)] : [first, asked, ...rest];
    };
    const parent = recordsOf(PARENT, PARENT_START, "First", PYTHON_MISTAKE);
    const [header, ...own] = recordsOf(FORK, FORK_START, "Second", [ok("ls")], { forked_from_id: PARENT, ...meta });
    own.at(-1).payload.info.total_token_usage.total_tokens *= 3;
    // The parent's last total is repeated before the fork's first reply.
    own.splice(-3, 0, parent.at(-1));
    const stamped = (records, delay) =>
      records.map((record) => ({ ...record, timestamp: new Date(Date.parse(FORK_START) + delay).toISOString() }));
    return [parent, [header, ...stamped(parent.filter(keep), 0), ...stamped(own, pause)]];
  }

  test.each([
    ["everything", {}, PARENT],
    ["only events", { keep: ({ type }) => type !== "response_item" }, PARENT],
    ["only the last turns", { keep: ({ type }) => type !== "session_meta" }, PARENT],
    ["turns that have no ids", { hasTurnIds: false, pause: 3000, meta: {} }, FORK],
    ["a parent that it does not name", { hasTurnIds: false, pause: 3000, meta: { forked_from_id: null } }, FORK],
  ])("a fork that copies %s counts once, whichever file is read first", async (_what, options, session) => {
    const rollouts = forked(options);
    for (const order of [rollouts, rollouts.toReversed()]) {
      const { episodes, calls } = await harvestRollouts(...order);
      expect(episodes).toMatchObject([
        { prompt: "First", session: PARENT, subagent: null, tokens: { output: 200 } },
        { prompt: "Second", session, tokens: { output: 100 } },
      ]);
      expect(calls.map(({ episode }) => episode)).toEqual([0, 0, 1].map((index) => episodes[index].id));
    }
  });

  test("a fork that only points to its parent's history keeps all its own records, but not the parent's total", async () => {
    const meta = { forked_from_id: PARENT, history_base: { thread_id: PARENT } };
    const records = codexRecords({ session: FORK, meta, steps: [ok("ls")] });
    records.at(-1).payload.info.total_token_usage.total_tokens *= 9;
    const { calls, tokens } = await harvestRollouts(records.map((record) => ({ ...record, timestamp: FORK_START })));
    expect([calls.length, tokens.output]).toEqual([1, 100]);
  });

  test("a subagent's subagent belongs to the session at the top, whether or not it names it", async () => {
    const thread = (session, meta) => codexRecords({ session, meta, steps: [ok("ls")] });
    const { episodes } = await harvestRollouts(
      thread("third", spawnedBy("second")),
      thread("second", spawnedBy("first")),
      thread("first", spawnedBy("top")),
      thread("orphan", { parent_thread_id: "lost", session_id: "top" }),
    );
    expect(episodes.map(({ session }) => session)).toEqual(["top", "top", "top", "top"]);
  });

  test("what is written again counts once: the header, totals, prompts and compacted history", async () => {
    const records = codexRecords({
      session: "s",
      steps: [
        prompt("Task"),
        item("message", { role: "user", content: [{ text: "<environment_context>" }] }),
        event("token_count", { info: null }),
        ok("a"),
        { record: ["token_usage_record", { usage: { output_tokens: 100 } }] },
        { record: ["compacted", { replacement_history: [{ type: "message", role: "user", content: "Task" }] }] },
        ok("b"),
        event("turn_aborted"),
      ],
    });
    const total = records.findLast(({ payload }) => payload.info);
    const { episodes, report } = await harvestRollouts([...records.toSpliced(2, 0, records[0]), total]);
    expect(episodes).toMatchObject([
      { prompt: "Task", method: "transcript.interrupted", tokens: { input: 600, output: 200 } },
    ]);
    expect(report.unknownRecords).toEqual([]);
  });
});

describe("Codex files", () => {
  test.each(["<cwd>/work/old</cwd>", "Current working directory: /work/old"])(
    "the earliest layout has no envelopes, and gives its directory as %s",
    async (directory) => {
      const said = (role, text) => ({ type: "message", role, content: [{ text }] });
      const { episodes, calls, report } = await harvestRollouts([
        { id: "5f0c9a7b-e2d4-4c11-9a55-0123456789ab", timestamp: "2025-08-01T10:00:00Z", instructions: null },
        { record_type: "state" },
        said("user", `<environment_context>\n${directory}\n</environment_context>`),
        said("user", "Again"),
        { ...call("shell", { command: ["jq", "."] }), call_id: "call_1" },
        {
          type: "function_call_output",
          call_id: "call_1",
          output: JSON.stringify({ output: NOT_FOUND, metadata: { exit_code: 127 } }),
        },
        said("user", "Again"),
        said("assistant", "No."),
      ]);
      expect(episodes).toMatchObject(Array(2).fill({ prompt: "Again", project: "/work/old" }));
      expect(calls).toMatchObject([{ input: "jq .", exitCode: 127, startedAt: "2025-08-01T10:00:00.000Z" }]);
      expect(report.unknownRecords).toEqual([]);
    },
  );

  test("a rollout that is compressed and archived counts once, with what it had gained", async () => {
    const world = createWorld();
    world.codex(PYTHON_MISTAKE.slice(0, 1), { session: "s", start: "2026-03-01T10:00:00Z" });
    const flywheel = await world.harvested();
    const bytes = Buffer.from(toJsonl(codexRecords({ session: "s", cwd: world.project, steps: PYTHON_MISTAKE })));
    world.write(join(world.home, ".codex/archived_sessions/rollout.jsonl.zst"), zstdFrameOf(bytes));
    expect((await flywheel.harvest()).problems).toEqual([]);
    expect(statuses(flywheel)).toEqual(["failed", "ok"]);
    expect(tokensIn(flywheel).output).toBe(200);
  });

  test("unknown records, payloads and items are counted, each under its own name", async () => {
    const steps = [
      { record: ["novel", {}] },
      event("novel"),
      item("novel"),
      event("item_completed", { item: { type: "Novel" } }),
    ];
    const { report } = await harvestRollouts(codexRecords({ session: "s", steps }));
    expect(report.unknownRecords.map(({ type }) => type)).toEqual([
      "novel",
      "event_msg/novel",
      "response_item/novel",
      "item/Novel",
    ]);
  });

  const key = `ghp_${"k9".repeat(18)}`;
  test.each([
    ["first directory", [], { cwd: `/work/${key}` }],
    ["later directory", [{ record: ["turn_context", { cwd: `/work/${key}` }] }], {}],
    ["branch", [], { meta: { git: { branch: `fix/${key}` } } }],
  ])("a secret in the %s stays out of the reader's saved state", async (_place, steps, options) => {
    const world = createWorld();
    world.codex([...steps, { call: call("exec_command", { cmd: "ls" }), exit: 0, output: "" }], options);
    const flywheel = await world.harvested();
    expect(statuses(flywheel)).toEqual(["ok"]);
    expect(JSON.stringify(snapshot(flywheel.home)).includes("k9k9")).toBe(false);
  });

  test("neither the prompt history nor the output of `codex exec --json` is a rollout", async () => {
    const { report } = await harvestRollouts(
      [{ session_id: "s", ts: 1, text: "Hi" }],
      [{ type: "item.completed", item: {} }],
    );
    expect(report.unrecognised).toHaveLength(2);
  });
});

/** A Zstandard frame with a 128 KiB window, which holds the bytes as stored blocks. */
function zstdFrameOf(bytes) {
  const block = (content, isLast) => {
    const header = Buffer.alloc(3);
    header.writeUIntLE((content.length << 3) | Number(isLast), 0, 3);
    return [header, content];
  };
  const opening = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x38]);
  return Buffer.concat([opening, ...block(bytes.subarray(0, 100), false), ...block(bytes.subarray(100), true)]);
}
