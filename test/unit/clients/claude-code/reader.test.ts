import { join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { Store } from "../../../../src/platform/store/store.js";
import { EVERYTHING } from "../../../../src/platform/store/tables/selection.js";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { claudeRecords, fails, ok, PYTHON_MISTAKE, prompt, toJsonl, tool } from "../../../support/transcripts.js";
import { createWorld } from "../../../support/world.js";

const statuses = (flywheel) => [...flywheel.calls()].map(({ status }) => status);
const prompts = (flywheel) => [...flywheel.episodes()].map((episode) => episode.prompt);

beforeEach(skipStoreCopies);

describe("Claude Code", () => {
  async function harvestRecords(...files) {
    const world = createWorld();
    for (const [index, records] of files.entries())
      world.write(join(world.home, `.claude/projects/p/${index}.jsonl`), toJsonl(records));
    return world.harvested();
  }
  const records = (steps, options = {}) => claudeRecords({ session: "s", steps, ...options });

  /** A session of one call, with more fields on its result's record and more records before that. */
  function oneCall(step, fields, between = () => [], options = {}) {
    const [asked, called, result] = records([step], options);
    return [asked, called, ...between(called.message.content[0].id), { ...result, ...fields }];
  }

  test.each([
    ["rg foo -g *.ts", "(eval):1: no matches found: *.ts", { returnCodeInterpretation: "No matches found" }, "failed"],
    ["find . -name *.ts", "(eval):1: no matches found: *.ts", { exitMeaning: "partly_inaccessible" }, "failed"],
    ["cd x && grep a b", "/bin/bash: line 1: cd: x: No such file or directory", { exitMeaning: "no_match" }, "failed"],
    ["./gen.sh && grep a b", "(Bash completed with no output)", { exitMeaning: "no_match" }, "ok"],
    ["grep found log", "(eval):1: no matches found: *.ts", {}, "ok"],
  ])("an exit code that the client takes for an answer is judged: %s", async (command, output, details, status) => {
    expect(statuses(await harvestRecords(oneCall(ok(command, output), { toolUseResult: details })))).toEqual([status]);
  });

  test("the shell's refusal counts in a subagent, whose results come without details", async () => {
    const steps = [ok("find . -name *.ts", "(eval):1: no matches found: *.ts"), ok("find .", "./a")];
    const flywheel = await harvestRecords(records(steps, { extra: { isSidechain: true, agentId: "a" } }));
    expect(statuses(flywheel)).toEqual(["failed", "ok"]);
  });

  const rejected = (source) => ({ permissionDecision: { decision: "reject", source } });

  test.each([
    ["mkdir in '/opt/x' needs approval.", { ...rejected("config"), toolDenialKind: "user-rejected" }, "policy"],
    ["Our policy: no such thing", rejected("hook"), "policy"],
    ["Ask me on Monday", rejected("user_reject"), "user"],
    ["The model is unavailable, so auto mode cannot decide", { toolDenialKind: "automode-unavailable" }, "policy"],
  ])("a refusal in any words is declined, and by whom is known: %s", async (reason, fields, by) => {
    const flywheel = await harvestRecords(oneCall(tool("Bash", { command: "mkdir /opt/x" }, reason), fields));
    expect(statuses(flywheel)).toEqual(["excused"]);
    expect(JSON.stringify(flywheel.declined({ minSize: 1 }))).toContain(JSON.stringify({ by, reason }).slice(1, -1));
  });

  test.each(["PreToolUse:Bash hook error: Use pnpm", "[flywheel guard cl_0a] Run `python3`."])(
    "a call that a hook stops has still failed: %s",
    async (text) => {
      const all = oneCall(tool("Bash", { command: "python a" }, text), rejected("hook"));
      expect(statuses(await harvestRecords(all))).toEqual(["failed"]);
    },
  );

  describe("a call that a hook rewrote", () => {
    const step = fails("touch made", "mkdir: cannot create directory 'made': File exists");
    const marked = { executedInput: { sources: ["settings-hook"] } };
    const stdout = JSON.stringify({ hookSpecificOutput: { updatedInput: { command: "mkdir made" } } });
    const reply = (toolUseID) => [
      { type: "attachment", sessionId: "s", attachment: { hookEvent: "PreToolUse", toolUseID, stdout } },
    ];

    test.each([marked, {}])("is stored as it ran: %j", async (fields) => {
      const flywheel = await harvestRecords(oneCall(step, fields, reply));
      expect([...flywheel.calls()]).toMatchObject([{ input: "mkdir made", status: "failed" }]);
    });

    test("is unfit for replay if what ran is not recorded", async () => {
      const store = new Store((await harvestRecords(oneCall(step, marked))).home);
      expect([...store.calls.select(EVERYTHING)]).toMatchObject([{ input: "touch made", verbatim: false }]);
      store.close();
    });
  });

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

  test("bookkeeping may come first, repeats no message, and may be all that a file holds", async () => {
    const all = records(PYTHON_MISTAKE);
    const bookkeeping = [
      { type: "summary", summary: "Earlier work", leafUuid: "u" },
      { type: "file-history-snapshot", messageId: "m", snapshot: {} },
      ...["api-request-blob", "call-started", "system"].map((type) => ({ ...all[1], type, uuid: type })),
      { ...all[0], type: "attachment", uuid: "q", attachment: { type: "queued_command", prompt: "Also lint" } },
    ];
    const flywheel = await harvestRecords([...bookkeeping, ...all], bookkeeping);
    expect(prompts(flywheel)).toEqual(["Do the task"]);
    expect(statuses(flywheel)).toEqual(["failed", "ok"]);
    expect((await flywheel.harvest()).unrecognised).toEqual([]);
  });

  test("the project is where the session began, whatever its folder's name and wherever it went", async () => {
    const flywheel = await harvestRecords(
      records([ok("a"), prompt("More"), ok("b", "", { cwd: "/etc" })], { cwd: "/work/my-app.v2" }),
    );
    expect([...flywheel.calls()].map(({ project }) => project)).toEqual(["/work/my-app.v2", "/work/my-app.v2"]);
  });

  test("slash commands, plans and a prompt with no promptId are prompts; what the user ran is not", async () => {
    const typed = ["<command-name>/review</command-name>", "Implement the following plan: x", "Go"];
    const all = records([
      ...typed.flatMap((text) => [prompt(text), ok("a")]),
      prompt("<bash-input>ls</bash-input>"),
      ok("b"),
    ]);
    all[0].promptId = "p1";
    expect(prompts(await harvestRecords(all))).toEqual(typed);
  });

  test("an interrupt labels its episode, and the client's own replies are no answer", async () => {
    const all = records([ok("a"), prompt("[Request interrupted by user]"), prompt("Again"), ok("b")]).slice(0, -1);
    all.at(-1).message = { id: "x", model: "<synthetic>", content: [{ type: "text", text: "API Error: 500" }] };
    expect([...(await harvestRecords(all)).episodes()]).toMatchObject([{ method: "transcript.interrupted" }]);
  });

  test("a result may be a list of blocks, have no call, or be a preview of a larger output", async () => {
    const all = records([fails("jq .", ""), ok("cat big", "<persisted-output>\nOutput too large"), ok("lost")]);
    all[2].message.content[0].content = [{ type: "text", text: "Exit code 127\nbash: jq: command not found" }];
    all[2].toolUseResult = "Error: Exit code 127";
    const calls = [...(await harvestRecords(all.toSpliced(5, 1))).calls()];
    expect(calls).toMatchObject([{ class: "command_not_found", exitCode: 127 }, { status: "ok" }]);
  });

  test("a search with no match is no failure, and a failure behind a pipe is one", async () => {
    const all = records([ok("grep x y"), ok("pytest | tail", "=== 1 failed, 2 passed in 0.1s ===")]);
    all[2].toolUseResult = { returnCodeInterpretation: "No matches found" };
    expect(statuses(await harvestRecords(all))).toEqual(["ok", "failed"]);
  });

  test.each([
    ["2.0.5", "please run the linter first", "excused"],
    ["2.0.5", "fatal: you must specify a repository", "failed"],
    ["2.1.0", "You must be logged in", "failed"],
    ["2.1.0", "This command requires approval", "excused"],
    ["2.1.0", "Cancelled: parallel tool call Bash(make) errored", "excused"],
    ["2.1.0", "Exit code 143\nCommand timed out after 5m 0s", "failed"],
    ["2.1.0", "PreToolUse:Bash hook error: not on main", "failed"],
  ])("in %s, the error %j is %s", async (version, text, status) => {
    const all = records([fails("git push", "")], { extra: { version } });
    all[2].message.content[0].content = text;
    expect(statuses(await harvestRecords(all))).toEqual([status]);
  });

  test("a background command ends as its notification says, or has no status", async () => {
    const all = records(["a", "b", "c", "d"].map((name) => ok(`make ${name}`, "Command running in background")));
    for (const index of [2, 4, 6, 8]) all[index].toolUseResult = { backgroundTaskId: `t${index}` };
    const ended = (task, status, summary) =>
      `<task-notification>\n<task-id>${task}</task-id>\n<status>${status}</status>\n<summary>${summary}</summary>`;
    const failure = ended("t2", "failed", "failed with exit code 2");
    const queued = (content) => ({ type: "queue-operation", operation: "enqueue", sessionId: "s", content });
    const told = (content) => ({ ...all[0], uuid: content, message: { role: "user", content } });
    const later = [
      queued(failure),
      told(failure),
      told(ended("t4", "completed", "(exit code 0)")),
      queued(ended("t6", "killed", "")),
    ];
    expect([...(await harvestRecords([...all, ...later])).calls()]).toMatchObject([
      { status: "failed", exitCode: 2 },
      ...["ok", "excused", "unknown"].map((status) => ({ status })),
    ]);
  });

  test("the summariser of a compaction does no task", async () => {
    const summariser = records([ok("x")], { extra: { isSidechain: true, agentId: "acompact-1" } });
    const boundary = { type: "system", subtype: "compact_boundary", sessionId: "s", parentUuid: null };
    const flywheel = await harvestRecords(records(PYTHON_MISTAKE).toSpliced(3, 0, boundary), summariser);
    expect(prompts(flywheel)).toHaveLength(1);
    expect(flywheel.clusters()).toMatchObject([{ recovered: 1 }]);
  });

  test("order is the file's, though the clock steps back", async () => {
    const flywheel = await harvestRecords(records([{ ...PYTHON_MISTAKE[0], seconds: -60 }, PYTHON_MISTAKE[1]]));
    expect(statuses(flywheel)).toEqual(["failed", "ok"]);
    expect(flywheel.clusters()[0].detour.seconds).toBeGreaterThanOrEqual(0);
  });

  test("a fork that is read first leaves the copied history with the session that it names", async () => {
    const parent = records(PYTHON_MISTAKE);
    const copied = parent.map((each) => ({
      ...each,
      sessionId: "fork",
      ...(each.type === "assistant" && { requestSessionId: "s" }),
    }));
    const flywheel = await harvestRecords(
      [...copied, ...records([ok("ls")], { session: "fork", start: "2026-04-01" })],
      parent,
    );
    expect([...flywheel.calls()].map(({ session }) => session)).toEqual(["s", "s", "fork"]);
  });

  test("a session that is resumed at an earlier record keeps both branches", async () => {
    const first = records(PYTHON_MISTAKE);
    const branch = records([prompt("Try again"), ok("ls")], { session: "b", start: "2026-04-01" }).map((each) => ({
      ...each,
      sessionId: "s",
      parentUuid: first[2].uuid,
    }));
    expect(statuses(await harvestRecords([...first, ...branch]))).toEqual(["failed", "ok", "ok"]);
  });
});
